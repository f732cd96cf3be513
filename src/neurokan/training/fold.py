"""Train one fold, and predict its held-out subjects."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file, save

from neurokan.config.settings import Training
from neurokan.files import atomic, write_json
from neurokan.models.mpf_kansc import MPFKANSC
from neurokan.tables import write_tsv
from neurokan.training.hardware import choose_device, describe
from neurokan.training.loop import fit, predict
from neurokan.training.runs import Fold
from neurokan.training.scans import Scans
from neurokan.training.volumes import VolumeStack


def train_fold(fold: Fold, stack: VolumeStack, splits: pd.DataFrame, settings: Training) -> None:
    device = choose_device(settings.device)
    torch.manual_seed(settings.seed)
    model = MPFKANSC(len(fold.classes)).to(device)
    train, validation = (Scans(stack, fold.targets(splits, role), device) for role in ("train", "validation"))
    history = fit(model, train, validation, settings)

    test = Scans(stack, fold.targets(splits, "test"), device)
    by_scan = predict(model, test, settings.batch_size).double().softmax(1).cpu().numpy()
    predictions = pd.DataFrame(by_scan, columns=[f"p_{name}" for name in fold.classes])
    predictions = predictions.groupby(pd.Index(test.subjects, name="subject")).mean()
    predictions.insert(0, "predicted", np.array(fold.classes)[predictions.to_numpy().argmax(1)])

    with atomic(fold.weights) as scratch:
        scratch.write_bytes(save(model.state_dict()))
    write_tsv(fold.history, history)
    write_tsv(fold.predictions, predictions.reset_index())
    write_json(fold.about, {"classes": fold.classes, "device": describe(device), "torch": torch.__version__})


def load_model(weights: Path, device: torch.device) -> MPFKANSC:
    state = load_file(weights)
    model = MPFKANSC(len(state["classifier.bias"]))
    model.load_state_dict(state)
    return model.to(device).eval()
