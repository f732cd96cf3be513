"""Brain extraction, for either engine and with either extractor."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from neurokan.errors import ScanError
from neurokan.preprocess.deepbet import deepbet_mask
from neurokan.preprocess.hdbet import hd_bet_mask
from neurokan.preprocess.records import Record
from neurokan.space.volume import Volume, bounding_box

MIN_BRAIN_ML, MAX_BRAIN_ML = 600, 2600


def brain_mask(head: Volume, hd_bet_weights: Path | None, record: Record) -> Volume:
    """The brain of a head without its neck, on the same grid. Its scores go into `record`."""
    upright = head.reoriented()
    found = hd_bet_mask(upright, hd_bet_weights) if hd_bet_weights else deepbet_mask(upright)
    grid = upright.grid
    brain_ml = np.count_nonzero(found) * grid.voxel_ml
    # Measured here, it covers a neck crop that went too high as well as the scan's own field of view.
    edge_cm2 = [
        np.count_nonzero(np.moveaxis(found, axis, 0)[end]) * grid.voxel_ml * 10 / grid.voxel_mm[axis]
        for axis in range(3)
        for end in (0, -1)
    ]
    record.scores |= {"brain_ml": round(brain_ml, 1), "cut_cm2": round(max(edge_cm2), 1)}
    if brain_ml < MIN_BRAIN_ML:
        raise ScanError(f"brain extraction failed: it found only {brain_ml:.0f} ml")
    if brain_ml > MAX_BRAIN_ML:
        raise ScanError(f"what was extracted is too large for a brain ({brain_ml:.0f} ml); is this a head?")
    if np.count_nonzero(upright.data[found] > 0) < 0.9 * np.count_nonzero(found):
        raise ScanError("much of the brain is zero or negative; give the scan as it was acquired")
    return upright.with_data(found).placed_on(head.grid)


def with_rim(head: Volume, mask: Volume) -> Volume:
    """The brain's box, with the rim of one voxel that interpolation needs. It holds no face."""
    box = bounding_box(mask.data, margin=2)
    head = head.cropped(box)
    return head.with_data(np.where(ndimage.maximum_filter(mask.data[box], 3), head.data, 0))
