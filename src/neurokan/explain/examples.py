"""A few held-out slices of each class, with KARNet's prediction, feature maps and Grad-CAM."""

from contextlib import ExitStack
from typing import cast

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from neurokan.files import atomic
from neurokan.models import KARNet
from neurokan.space.volume import Array
from neurokan.training.fold import load_model
from neurokan.training.runs import Run
from neurokan.training.stack import Stack

_EXAMPLES, _STAGES, _CHANNELS = 8, 4, 8


def write_examples(run: Run, stack: Stack, splits: pd.DataFrame) -> None:
    """They are drawn by chance, of as many people as there are, and not by how well they were predicted."""
    tested = run.images_out_of_fold(splits).query("repeat == repeat.min()").sample(frac=1, random_state=0)
    tested = tested.iloc[tested.groupby("person").cumcount().argsort(kind="stable")]
    chosen = tested.groupby("target").head(max(1, _EXAMPLES // len(run.classes))).sort_values("target")
    row_of = {names: row for row, names in enumerate(zip(stack.subjects, stack.images, strict=True))}
    images = stack.data[[row_of[names] for names in zip(chosen["subject"], chosen["image"], strict=True)]]
    folds, maps = {str(fold.number): fold for fold in run.folds}, []
    for number, image in zip(chosen["fold"], images, strict=True):
        model = cast(KARNet, load_model(folds[str(number)], torch.device("cpu")))
        maps.append(explain_slice(model, torch.from_numpy(image).float()))
    with atomic(run.examples) as scratch:
        np.savez(
            scratch,
            images=images,
            targets=chosen["target"],
            probabilities=chosen[run.columns],
            heat=[heat for heat, _ in maps],
            features=maps[0][1],
        )


def explain_slice(model: KARNet, image: Tensor, target: int | None = None) -> tuple[Array, Array]:
    """Grad-CAM of `target` or the predicted class, and the liveliest channels of three earlier stages.

    All have the image's size; the map runs from 0 to 1.
    """
    outputs: list[Tensor] = []
    with ExitStack() as hooks:
        for stage in model.backbone.feature_info[-_STAGES:]:
            layer = model.backbone.get_submodule(stage["module"])
            hooks.enter_context(layer.register_forward_hook(lambda _, __, output: outputs.append(output)))
        (logits,) = model(image[None, None])
    # Of a transformer's last block only the class token is used, so the block before it is explained.
    explained = outputs[-1 if outputs[-1].ndim == 4 else -2]
    (gradient,) = torch.autograd.grad(
        (logits.max() if target is None else logits[target]) - logits.mean(), explained
    )
    heat = (_as_grid(gradient).mean((1, 2), keepdim=True) * _as_grid(explained)).sum(0, keepdim=True).relu()
    heat = F.interpolate(heat[None], image.shape, mode="bilinear")[0, 0]
    grids = [_as_grid(output) for output in outputs[:-1]]
    lively = [grid[grid.std((1, 2)).topk(_CHANNELS).indices] for grid in grids]
    features = torch.cat([F.interpolate(grid[None], image.shape) for grid in lively])
    return (heat / (heat.max().item() or 1)).numpy(force=True), features.numpy(force=True)


def _as_grid(output: Tensor) -> Tensor:
    """(channels, height, width), from a batch of one; a transformer's class token is left out."""
    if output.ndim == 4:
        return output[0]
    side = int(output.shape[1] ** 0.5)
    return output[0, -side * side :].T.reshape(-1, side, side)
