"""Grad-CAM for each plane of MPF-KANSC, on the scans that a fold held out."""

from contextlib import ExitStack
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from neurokan.explain.methods import METHODS
from neurokan.files import atomic
from neurokan.models.mpf_kansc import MPFKANSC, PLANES
from neurokan.training.fold import load_model
from neurokan.training.hardware import choose_device
from neurokan.training.runs import Fold
from neurokan.training.scans import Scans
from neurokan.training.volumes import VolumeStack


def gradcam(model: MPFKANSC, volumes: Tensor, stages: list[int]) -> dict[int, Tensor]:
    """Signed maps of the evidence against the first class, as (scans, planes, x, y, z) for each stage.

    A cell of stage `s` covers 2^s voxels a side, from the volume's first corner.
    """
    features: dict[tuple[int, str], Tensor] = {}

    def keep(key: tuple[int, str], _stage: nn.Module, _inputs: object, output: Tensor) -> None:
        features[key] = output.requires_grad_()

    with ExitStack() as hooks:
        for stage in stages:
            for plane in PLANES:
                layer = model.get_submodule(f"backbones.{plane}.{stage - 1}")
                hooks.enter_context(layer.register_forward_hook(partial(keep, (stage, plane))))
        logits = model(volumes)
    log_odds = logits[:, 1:].logsumexp(1) - logits[:, 0]
    gradients = dict(zip(features, torch.autograd.grad(log_odds.sum(), list(features.values())), strict=True))
    maps = {
        key: (gradients[key].mean((2, 3, 4), keepdim=True) * features[key].detach()).sum(1)
        for key in features
    }
    return {stage: torch.stack([maps[stage, plane] for plane in PLANES], dim=1) for stage in stages}


def explain_fold(fold: Fold, stack: VolumeStack, splits: pd.DataFrame, wanted_device: str) -> None:
    """Save each method's group map (planes, x, y, z), where the fold holds the groups that it needs."""
    device = choose_device(wanted_device)
    # With frozen weights, gradients flow only as far back as the earliest stage in use.
    model = load_model(fold.weights, device).requires_grad_(False)
    scans = Scans(stack, fold.targets(splits, "test"), device)
    patient = scans.targets.cpu().numpy() > 0
    # A subject counts once, however many scans it has.
    share = 1 / pd.Series(scans.subjects).map(pd.Series(scans.subjects).value_counts()).to_numpy()
    weights = {
        name: weigh for name, method in METHODS.items() if (weigh := method.weights(patient, share)).any()
    }
    sums = dict.fromkeys(weights, np.float32(0))
    for scan, (volumes, _) in enumerate(scans.batches(1)):
        maps = gradcam(model, volumes, [method.stage for method in METHODS.values()])
        for name in weights:
            cam = maps[METHODS[name].stage][0]
            sums[name] += weights[name][scan] * (cam if METHODS[name].contrast else cam.relu()).cpu().numpy()
    with atomic(fold.saliency) as scratch:
        np.savez(scratch, allow_pickle=False, **sums)
