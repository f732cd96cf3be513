"""Grad-CAM for each plane of MPF-KANSC, on the scans that a fold held out."""

from collections import Counter
from contextlib import ExitStack
from functools import partial
from itertools import product
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from neurokan.explain.methods import METHODS
from neurokan.files import atomic
from neurokan.models.mpf_kansc import MPFKANSC
from neurokan.space.volume import Array
from neurokan.training.fold import load_model
from neurokan.training.hardware import choose_device
from neurokan.training.runs import Fold
from neurokan.training.scans import Scans
from neurokan.training.stack import Stack


class _Stage(NamedTuple):
    """Both are (planes, channels, x, y, z)."""

    features: Tensor
    gradient: Tensor
    """Of the log odds against the first class."""


class _Mean:
    """The mean of the scans' own Grad-CAM maps."""

    def __init__(self) -> None:
        self._sum = torch.zeros(())

    def add(self, stage: _Stage, weight: float) -> None:
        importance = stage.gradient.mean((2, 3, 4), keepdim=True)
        self._sum = self._sum + weight * (importance * stage.features).sum(1).relu()

    def map(self) -> Tensor:
        return self._sum


class _Contrast:
    """The groups' difference in features times their mean gradient: each cell's part in their log odds' gap.

    The gradient stays local. Averaged over the brain, it can have the wrong sign just where a lesion is.
    """

    def __init__(self) -> None:
        self._features = self._gradient = torch.zeros(())

    def add(self, stage: _Stage, weight: float) -> None:
        self._features = self._features + weight * stage.features
        self._gradient = self._gradient + abs(weight) * stage.gradient

    def map(self) -> Tensor:
        return (self._features * self._gradient).sum(1)


def explain_fold(fold: Fold, stack: Stack, splits: pd.DataFrame, wanted_device: str) -> None:
    device = choose_device(wanted_device)
    model = cast(MPFKANSC, load_model(fold, device))
    maps = gradcam(model, Scans(stack, fold.targets(splits, "test"), device))
    with atomic(fold.saliency) as scratch:
        np.savez(scratch, allow_pickle=False, planes=list(model.backbones), **maps)


def gradcam(model: MPFKANSC, scans: Scans) -> dict[str, Array]:
    """The group map (planes, x, y, z) of each method whose groups are among `scans`."""
    # With frozen weights, gradients flow only as far back as the earliest stage in use.
    model.requires_grad_(False)
    patient, scans_of = scans.targets.cpu().numpy() > 0, Counter(scans.subjects)
    share = np.array([1 / scans_of[subject] for subject in scans.subjects])
    weights = {name: method.weights(patient, share) for name, method in METHODS.items()}
    groups: dict[str, _Contrast | _Mean] = {
        name: _Contrast() if METHODS[name].contrast else _Mean() for name in METHODS if weights[name].any()
    }
    for scan, (volume, _) in enumerate(scans.batches(1)):
        stages = _probe(model, volume)
        for name, group in groups.items():
            group.add(stages[METHODS[name].stage], float(weights[name][scan]))
    return {name: group.map().numpy(force=True) for name, group in groups.items()}


def _probe(model: MPFKANSC, volume: Tensor) -> dict[int, _Stage]:
    """What each stage in use makes of a batch of one scan."""
    outputs: dict[tuple[int, str], Tensor] = {}

    def keep(key: tuple[int, str], _layer: nn.Module, _inputs: object, output: Tensor) -> None:
        outputs[key] = output.requires_grad_()

    stages = {method.stage for method in METHODS.values()}
    with ExitStack() as hooks:
        for stage, plane in product(stages, model.backbones):
            layer = model.get_submodule(f"backbones.{plane}.{stage - 1}")
            hooks.enter_context(layer.register_forward_hook(partial(keep, (stage, plane))))
        (logits,) = model(volume)
    log_odds = logits[1:].logsumexp(0) - logits[0]
    gradients = dict(zip(outputs, torch.autograd.grad(log_odds, list(outputs.values())), strict=True))

    def planes(found: dict[tuple[int, str], Tensor], stage: int) -> Tensor:
        return torch.cat([found[stage, plane].detach() for plane in model.backbones])

    return {stage: _Stage(planes(outputs, stage), planes(gradients, stage)) for stage in stages}
