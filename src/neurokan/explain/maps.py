"""Each method's map for each plane of MPF-KANSC, on scans that the model did not train on."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from neurokan.explain.methods import METHODS, PAPERS, mean_of
from neurokan.explain.spool import spooled
from neurokan.files import atomic
from neurokan.models.mpf_kansc import MPFKANSC
from neurokan.space.volume import Array, Grid
from neurokan.training.fold import load_model
from neurokan.training.hardware import choose_device
from neurokan.training.runs import Fold
from neurokan.training.scans import Scans
from neurokan.training.stack import Stack


def explain_fold(fold: Fold, stack: Stack, splits: pd.DataFrame, wanted_device: str) -> None:
    device = choose_device(wanted_device)
    scans = Scans(stack, fold.targets(splits, "test"), device)
    reference = controls_mean(stack, fold.members(splits, "train")).to(device)
    person_of = fold.members(splits, "test").set_index("subject")["person"]
    model = cast(MPFKANSC, load_model(fold, device))
    maps = held_out_maps(model, scans, stack.grid, reference, fold.folder)
    with atomic(fold.saliency) as scratch:
        np.savez(scratch, allow_pickle=False, persons=np.array(person_of[scans.subjects], str), **maps)


def controls_mean(stack: Stack, members: pd.DataFrame) -> Tensor:
    """The mean volume of the first class among `members`; of them all, if it has none."""
    controls = members[members["target"] == 0] if (members["target"] == 0).any() else members
    rows, total = stack.rows(dict.fromkeys(controls["subject"], 0)), torch.zeros(stack.grid.shape)
    for row in rows:
        total += torch.tensor(stack.data[row])
    return total / len(rows)


def held_out_maps(
    model: MPFKANSC, scans: Scans, grid: Grid, reference: Tensor, scratch: Path | None = None
) -> dict[str, Array]:
    """`planes`, `patient`, and (scans, planes, x, y, z) for each method whose groups are among the scans."""
    patient = scans.targets.cpu().numpy() > 0
    found = {"planes": np.array(list(model.backbones)), "patient": patient}
    each = (scan_maps(model, volume, grid, reference)[1] for volume, _ in scans.batches(1))
    for name, maps in spooled(each if patient.any() else [], scratch).items():
        method = METHODS[name]
        has_offset = method.contrast and method.stage  # that of features, which differs between folds
        if has_offset and patient.all():
            continue
        offset = mean_of(maps, ~patient) if has_offset else 0
        # Each fold's model has its own scale, and should have an equal say.
        scale = np.abs(method.group(maps, patient).sum(0)).max() or 1
        halves = ({name: ((one - offset) / scale).clip(-6e4, 6e4).astype(np.float16)} for one in maps)
        found |= spooled(halves, scratch)
    return found


def scan_maps(
    model: MPFKANSC, volume: Tensor, grid: Grid, reference: Tensor
) -> tuple[Tensor, dict[str, Array]]:
    """The logits of a batch of one scan, and each method's map (planes, x, y, z) of its log odds."""
    model.requires_grad_(False)
    seen: dict[tuple[int, str], Tensor] = {}

    def keep_input(plane: str, _layer: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        return seen.setdefault((0, plane), inputs[0].clone().requires_grad_())

    def keep(key: tuple[int, str], _layer: nn.Module, _inputs: object, output: Tensor) -> None:
        seen[key] = output

    with ExitStack() as hooks:
        for plane, backbone in model.backbones.items():
            hooks.enter_context(backbone.register_forward_pre_hook(partial(keep_input, plane)))
            for stage in {method.stage for method in METHODS.values()} - {0}:
                layer = backbone.get_submodule(str(stage - 1))
                hooks.enter_context(layer.register_forward_hook(partial(keep, (stage, plane))))
        (logits,) = model(volume)
    log_odds = logits[1:].logsumexp(0) - logits[0]
    gradients = dict(zip(seen, torch.autograd.grad(log_odds, list(seen.values())), strict=True))
    maps = {}
    for name, method in METHODS.items():
        features, gradient = (
            torch.cat([found[method.stage, plane].detach() for plane in model.backbones])
            for found in (seen, gradients)
        )
        if not method.stage:
            x, y, z = grid.shape
            inside = gradient[:, 0, :x, :y, :z]  # without the padding
            voxels = inside * (volume[0] - reference) if method.contrast else inside.abs() * (volume[0] != 0)
            heat = F.avg_pool3d(voxels, method.cell_voxels(grid), ceil_mode=True)
        elif name == PAPERS:
            heat = (gradient.mean((2, 3, 4), keepdim=True) * features).sum(1).relu()
        else:  # averaged over the brain, the gradient can have the wrong sign just where a lesion is
            heat = (gradient * features).sum(1)
        maps[name] = heat.numpy(force=True)
    return logits.detach(), maps
