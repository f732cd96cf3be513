"""Write a model bundle, and load one. It holds tensors and JSON only, so loading runs no code from it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.torch import load, save
from scipy import optimize
from torch import Tensor, nn
from torch.nn import functional as F

from neurokan import __version__
from neurokan.config.experiments import KARNET
from neurokan.config.folders import CARD
from neurokan.errors import InputError
from neurokan.explain.maps import controls_mean
from neurokan.files import atomic, read_json, write_text
from neurokan.predict.card import Card, Figure, Preparation, Preprocessing, Tensors
from neurokan.predict.usual import usual_slices
from neurokan.training.fold import load_model
from neurokan.training.loop import predict
from neurokan.training.networks import Recipe, build_network
from neurokan.training.runs import Run, split_unit
from neurokan.training.scans import Scans
from neurokan.training.stack import Stack

_LOG_TEMPERATURE_SD = 0.5
_BATCH = {2: 64, 3: 2}  # by the images' dimensions


@dataclass(frozen=True)
class Bundle:
    card: Card
    models: list[nn.Module]
    controls: Tensor
    """Empty for slices."""


@dataclass(frozen=True)
class Origin:
    """What a card says of the study, beyond the run's own files."""

    class_of: dict[str, str]
    cohort: dict[str, int | bool | str]
    preparation: Preparation
    earlier_tasks: list[str]
    """Those whose models this one started from."""


def write_bundle(
    folder: Path,
    run: Run,
    origin: Origin,
    stack: Stack,
    splits: pd.DataFrame,
    usable: pd.DataFrame,
    metrics: pd.DataFrame,
    device: torch.device,
) -> None:
    run = run.model_copy(update={"folds": [fold for fold in run.folds if fold.repeat(splits) == 1]})
    unit = split_unit(splits)
    seen = pd.concat(fold.members(splits, role) for fold in run.folds for role in ("train", "validation"))
    trained = usable[
        usable[unit].isin([*seen[unit], *splits[unit][splits["task"].isin(origin.earlier_tasks)]])
    ]
    files = [
        stored(folder / f"fold-{fold.number}.safetensors", fold.weights.read_bytes()) for fold in run.folds
    ]
    mean = None if run.slices else save({"mean": controls_mean(stack, seen).half()})
    about = read_json(run.folds[0].about)
    rows = list(stack.rows(dict.fromkeys(seen[unit], 0), unit))
    card = Card(
        neurokan=__version__,
        task=run.task,
        classes=run.classes,
        class_of=origin.class_of,
        cohort=origin.cohort,
        network=about["network"],
        model=about["model"],
        preprocessing=Preprocessing(
            **origin.preparation.model_dump(), shape=list(stack.grid.shape), affine=stack.grid.affine.tolist()
        ),
        folds=files,
        controls=stored(folder / "controls.safetensors", mean) if mean else None,
        temperature=_temperature(run, stack, splits, device),
        subjects=seen.drop_duplicates("person")["class"]
        .value_counts()
        .reindex(run.classes, fill_value=0)
        .to_dict(),
        validation={
            row.metric: Figure(value=row.value, low=row.low, high=row.high)
            for row in metrics.dropna(subset="value").itertuples()
        },
        caveat=metrics["caveat"].iloc[0] if "caveat" in metrics else "",
        synthetic=bool((trained["synthetic"] == "true").any()),
        usual_slices=usual_slices(stack.data[row] for row in rows) if run.slices else None,
        trained_on=sorted({*trained["source_sha256"], *trained["sha256"]} - {""}),
    )
    write_text(folder / CARD, card.model_dump_json(indent=1))


def stored(path: Path, content: bytes) -> Tensors:
    with atomic(path) as scratch:
        scratch.write_bytes(content)
    return Tensors(file=path.name, sha256=hashlib.sha256(content).hexdigest())


def _temperature(run: Run, stack: Stack, splits: pd.DataFrame, device: torch.device) -> float | None:
    """Fitted on each fold's validation images, with each subject counted once."""
    unit, logits, targets, subjects = split_unit(splits), [], [], []
    for fold in run.folds:
        if len(scans := Scans(stack, fold.targets(splits, "validation", unit), device, unit)):
            logits.append(predict(load_model(fold, device), scans, _BATCH[len(stack.grid.shape)]).cpu())
            targets.append(scans.targets.cpu())
            subjects += scans.subjects
    return fit_temperature(torch.cat(logits), torch.cat(targets), subjects) if subjects else None


def fit_temperature(logits: Tensor, targets: Tensor, subjects: list[str]) -> float:
    """A prior holds it near 1: a few subjects who are all predicted right would drive it to 0."""
    weights = 1 / pd.Series(subjects).map(pd.Series(subjects).value_counts()).to_numpy()

    def cost(log_temperature: float) -> float:
        losses = F.cross_entropy(logits.double() / np.exp(log_temperature), targets, reduction="none")
        return float(losses.numpy() @ weights + (log_temperature / _LOG_TEMPERATURE_SD) ** 2 / 2)

    return round(float(np.exp(optimize.minimize_scalar(cost, bounds=(-3, 3)).x)), 4)


def load_bundle(folder: Path, device: torch.device) -> Bundle:
    def damaged(name: str) -> InputError:
        return InputError(f"{folder / name} is missing, damaged or of another model. Copy the bundle again.")

    def tensors(entry: Tensors) -> dict[str, Tensor]:
        content = (folder / entry.file).read_bytes() if (folder / entry.file).is_file() else b""
        if hashlib.sha256(content).hexdigest() != entry.sha256:
            raise damaged(entry.file)
        return load(content)

    try:
        card = Card.model_validate_json((folder / CARD).read_bytes())
        # Checked like a user's settings, so that a card can name nothing but a known network.
        own = {name: value for name, value in card.model.items() if name != "size"}
        recipe = Recipe.model_validate(
            {"network": card.network, "karnet" if card.network == KARNET else "model": own}
        )
        arguments = recipe.arguments(tuple(card.preprocessing.shape))
        models = [build_network(card.network, arguments, len(card.classes)) for _ in card.folds]
        for model, fold in zip(models, card.folds, strict=True):
            model.load_state_dict(tensors(fold))
        controls = tensors(card.controls)["mean"].float() if card.controls else torch.empty(0)
    except (ValidationError, SafetensorError, KeyError, RuntimeError) as error:
        raise damaged(CARD) from error
    return Bundle(card, [model.to(device).eval() for model in models], controls.to(device))
