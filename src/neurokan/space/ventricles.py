"""The lateral ventricles, which AAL3 lacks, from the template's own fluid."""

import math
from functools import cache

import numpy as np
from scipy import ndimage

from neurokan.space.template import CROP, cropped_template
from neurokan.space.volume import Volume, bounding_box

NAMES = ("Ventricle_L", "Ventricle_R")
_FLUID = 0.42  # grey matter is about 0.65
_SEED_MM = (12, -10, 24)  # in the body of the right one


@cache
def ventricles(margin_mm: float) -> Volume:
    """1 for the left and 2 for the right, with this much of their walls."""
    brain = cropped_template()
    x = np.arange(CROP.shape[0])[:, None, None] + CROP.affine[0, 3]
    # Opening cuts the thin channels to the fluid around the brain.
    pools, _ = ndimage.label(ndimage.binary_opening((brain.data < _FLUID) & (abs(x) > 2)))
    seeds = CROP.indices_of(np.array([[-1, 1, 1], [1, 1, 1]]) * _SEED_MM).round().astype(int)
    inside = np.isin(pools, pools[tuple(seeds.T)])
    near, box = np.zeros_like(inside), bounding_box(inside, math.ceil(margin_mm))
    near[box] = ndimage.distance_transform_edt(~inside[box]) <= margin_mm
    return brain.with_data((near * np.where(x < 0.5, 1, 2)).astype(np.uint8))
