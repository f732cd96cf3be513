"""Train one fold of a network, and predict its held-out subjects."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd
import torch
from safetensors.torch import load_file, save
from torch import nn

from neurokan.files import atomic, read_json, write_json
from neurokan.models import MPFKANSC, KARNet
from neurokan.space.volume import Array
from neurokan.tables import write_tsv
from neurokan.training.checkpoint import Checkpoint
from neurokan.training.hardware import choose_device, describe
from neurokan.training.loop import fit, fit_pca, predict
from neurokan.training.networks import Recipe, build_network, require_logits
from neurokan.training.runs import Fold, split_unit
from neurokan.training.scans import Scans
from neurokan.training.stack import Stack
from neurokan.training.transfer import best_source


def train_fold(
    fold: Fold,
    stack: Stack,
    splits: pd.DataFrame,
    recipe: Recipe,
    sources: list[Fold] | None = None,
    folder: Path | None = None,
    pretrained: Mapping[str, Path] = {},
    code: str = "",
) -> None:
    """`sources` are another task's folds, of which the best is the start. `folder` holds a user's network.

    `code` is a digest of what trains, so that no checkpoint of other code is taken up.
    """
    settings = recipe.training.model_copy(update={"seed": recipe.training.seed + fold.repeat(splits) - 1})
    device, unit = choose_device(settings.device), split_unit(splits)

    def scans(role: str) -> Scans:
        return Scans(stack, fold.targets(splits, role, unit), device, unit)

    train, arguments = scans("train"), recipe.arguments(stack.grid.shape)
    torch.manual_seed(settings.seed)
    model = build_network(recipe.network, arguments, len(fold.classes), pretrained.__getitem__, folder)
    if not isinstance(model.to(device), MPFKANSC | KARNet):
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
    elif isinstance(model, KARNet):
        fit_pca(model, train, settings)

    def origin() -> Iterator[bytes | Array]:
        yield f"{code} {recipe.model_dump_json()} {settings.seed} {fold.classes} {stack.grid.shape}".encode()
        yield from (
            path.read_bytes() for path in [*pretrained.values(), *([source.weights] if source else [])]
        )
        for role in ("train", "validation"):
            targets = stack.rows(fold.targets(splits, role, unit), unit)
            yield f"{role} {list(targets.values())}".encode()
            yield from (stack.data[row] for row in targets)

    checkpoint = Checkpoint(fold.folder / "checkpoint.pt", origin())
    history = fit(model, train, scans("validation"), settings, checkpoint)

    test = scans("test")
    logits = predict(model, test, settings.batch_size).reshape(len(test), len(fold.classes))
    with atomic(fold.weights) as scratch:
        scratch.write_bytes(weights_of(model))
    write_tsv(fold.history, history)
    fold.write_predictions(test.subjects, logits.double().softmax(1).cpu().numpy(), test.images)
    about = {"classes": fold.classes, "device": describe(device), "torch": torch.__version__}
    start = source and f"{source.task}, fold {source.number}"
    write_json(fold.about, about | {"network": recipe.network, "model": arguments, "started_from": start})
    checkpoint.remove()


def weights_of(model: nn.Module) -> bytes:
    return save({name: value.contiguous().clone() for name, value in model.state_dict().items()})


def load_model(fold: Fold, device: torch.device) -> nn.Module:
    about = read_json(fold.about)
    model = build_network(about["network"], about["model"], len(fold.classes))
    model.load_state_dict(load_file(fold.weights))
    return model.to(device).eval()
