"""Neck removal: keep a fixed height below the top of the head."""

import numpy as np
from scipy import ndimage

from neurokan.errors import ScanError
from neurokan.space.volume import Box, Volume

_BELOW_TOP_MM = 185  # scalp to the foot of the cerebellum, with room for a tilted head
_ABOVE_TOP_MM = 10
_SEARCH_MM = 4


def head_box(scan: Volume) -> Box:
    """The part of a scan with RAS axes that holds the head without the neck."""
    coarse = scan.coarsened(_SEARCH_MM)
    air, bright = np.percentile(coarse.data, [2, 98])
    # Opening drops ghosts and specks, which would otherwise pass for the top of the head.
    tissue = ndimage.binary_opening(coarse.data > air + 0.15 * (bright - air))
    pieces, count = ndimage.label(tissue)
    if not count:
        raise ScanError("no head was found in the image")
    head = pieces == np.bincount(pieces[tissue]).argmax()
    top_slice = np.flatnonzero(head.any(axis=(0, 1)))[-1]
    top_mm = (top_slice + 1) * coarse.grid.voxel_mm[2]
    low, high = np.round(np.array([top_mm - _BELOW_TOP_MM, top_mm + _ABOVE_TOP_MM]) / scan.grid.voxel_mm[2])
    return slice(None), slice(None), slice(max(0, int(low)), int(high))
