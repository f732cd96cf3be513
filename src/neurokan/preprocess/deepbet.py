"""Brain extraction by deepbet's method and weights: a coarse pass finds the box, a fine one the mask."""

import cc3d
import fill_voids
import numpy as np
import torch

from neurokan.preprocess.linknet import LinkNet
from neurokan.space.volume import Array, Box, Volume

_COARSE, _FINE = (128,) * 3, (256,) * 3
_MARGIN = 0.1  # of the box, on each side
_SLICE_SHARE = 0.02  # of a coarse slice must be brain for the box to include it
_TRAINING_MEAN, _TRAINING_SPREAD = 0.449, 0.226


def deepbet_mask(head: Volume) -> Array:
    """For a head with RAS axes. The mask is empty if the coarse pass finds too little."""
    mask = np.zeros(head.data.shape, bool)
    coarse = _resized(head.data, _COARSE)
    low, high = np.quantile(coarse, [0.005, 0.995]).tolist()

    def segment(network: str, image: Array) -> Array:
        scaled = torch.from_numpy(image.clip(low, high, dtype=np.float32))
        spread = scaled.sub_(scaled.mean()).square().mean().sqrt()
        scaled.mul_(_TRAINING_SPREAD / spread).add_(_TRAINING_MEAN)
        return LinkNet(network)(scaled).numpy()

    if low < high and (box := _box(_largest_piece(segment("bbox_model", coarse)), mask.shape)):
        fine = segment("model", _resized(head.data[box], _FINE))
        mask[box] = fill_voids.fill(_largest_piece(_resized(fine, mask[box].shape)))
    return mask


def _resized(data: Array, shape: tuple[int, ...]) -> Array:
    """To the nearest voxel."""
    for axis in (2, 1, 0):
        data = data.take(((np.arange(shape[axis]) + 0.5) * data.shape[axis] / shape[axis]).astype(int), axis)
    return data


def _largest_piece(mask: Array) -> Array:
    return cc3d.largest_k(mask, 1) > 0


def _box(coarse_mask: Array, shape: tuple[int, ...]) -> Box | None:
    sides = []
    for axis, size in enumerate(shape):
        filled = np.flatnonzero(np.moveaxis(coarse_mask, axis, 0).mean((1, 2)) > _SLICE_SHARE)
        if not len(filled):
            return None
        start, stop = np.array([filled[0], filled[-1] + 1]) * size / coarse_mask.shape[axis]
        centre, width = round((start + stop) / 2), round((stop - start) * (1 + 2 * _MARGIN))
        sides.append(slice(max(0, int(centre - width / 2)), int(centre + width / 2)))
    return tuple(sides)
