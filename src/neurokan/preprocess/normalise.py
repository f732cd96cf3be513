"""The built-in engine after brain extraction: registration, crop and bias correction."""

from dataclasses import dataclass

import numpy as np

from neurokan.preprocess.bias import bias_field
from neurokan.preprocess.register import register
from neurokan.space.template import CROP
from neurokan.space.volume import Array, Volume


@dataclass(frozen=True)
class Normalised:
    volume: Volume
    """The brain on the crop's grid, zero outside."""
    to_template: Array


def normalise(head: Volume, mask: Volume, correct_bias: bool = True) -> Normalised:
    """`head` is the scan, or any box of it that holds the brain."""
    mask = mask.placed_on(head.grid)
    to_template = register(head.with_data(np.where(mask.data, head.data, 0)))
    inside = mask.resampled(CROP, to_grid_world=to_template).data >= 0.5
    # The only interpolation between the scan and the cached volume.
    moved = head.resampled(CROP, to_grid_world=to_template)
    moved = moved.with_data(np.where(inside, np.maximum(moved.data, 0), 0))
    return Normalised(moved.with_data(moved.data / bias_field(moved)) if correct_bias else moved, to_template)
