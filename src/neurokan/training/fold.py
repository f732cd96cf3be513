"""Train one fold of a network, and predict its held-out subjects."""

from pathlib import Path

import pandas as pd
import torch
from pydantic import BaseModel
from safetensors.torch import load_file, save

from neurokan.config.experiments import MAIN
from neurokan.config.settings import Model, Training
from neurokan.files import atomic, read_json, write_json
from neurokan.models.mpf_kansc import MPFKANSC
from neurokan.tables import write_tsv
from neurokan.training.hardware import choose_device, describe
from neurokan.training.loop import fit, predict
from neurokan.training.networks import build_network, require_logits
from neurokan.training.runs import Fold
from neurokan.training.scans import Scans
from neurokan.training.stack import VolumeStack
from neurokan.training.transfer import best_source


class Recipe(BaseModel):
    """One experiment's settings, in full."""

    network: str = MAIN
    model: Model = Model()
    training: Training = Training()


def train_fold(
    fold: Fold,
    stack: VolumeStack,
    splits: pd.DataFrame,
    recipe: Recipe,
    sources: list[Fold] | None = None,
    folder: Path | None = None,
) -> None:
    """`sources` are another task's folds, of which the best is the start. `folder` holds a user's network."""
    settings = recipe.training.model_copy(update={"seed": recipe.training.seed + fold.repeat(splits) - 1})
    device = choose_device(settings.device)
    train, validation = (Scans(stack, fold.targets(splits, role), device) for role in ("train", "validation"))
    torch.manual_seed(settings.seed)
    model = build_network(recipe.network, recipe.model, len(fold.classes), folder).to(device)
    if recipe.network != MAIN:
        with torch.no_grad():
            require_logits(recipe.network, model.eval()(next(train.batches(2))[0]), 2, len(fold.classes))
    if source := best_source(fold, sources or [], splits):
        own = model.state_dict()  # of another number of classes, the last layer does not fit
        fitting = {
            name: value for name, value in load_file(source.weights).items() if value.shape == own[name].shape
        }
        model.load_state_dict(own | fitting)
        rate = settings.transfer_learning_rate or settings.learning_rate
        settings = settings.model_copy(update={"learning_rate": rate})
    history = fit(model, train, validation, settings)

    test = Scans(stack, fold.targets(splits, "test"), device)
    logits = predict(model, test, settings.batch_size).reshape(len(test), len(fold.classes))
    with atomic(fold.weights) as scratch:
        scratch.write_bytes(
            save({name: value.contiguous().clone() for name, value in model.state_dict().items()})
        )
    write_tsv(fold.history, history)
    fold.write_predictions(test.subjects, logits.double().softmax(1).cpu().numpy())
    about = {"classes": fold.classes, "device": describe(device), "torch": torch.__version__}
    start = source and f"{source.task}, fold {source.number}"
    write_json(fold.about, about | {"model": recipe.model.model_dump(), "started_from": start})


def load_model(fold: Fold, device: torch.device) -> MPFKANSC:
    model = MPFKANSC(len(fold.classes), **read_json(fold.about)["model"])
    model.load_state_dict(load_file(fold.weights))
    return model.to(device).eval()
