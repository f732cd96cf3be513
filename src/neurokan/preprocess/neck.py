"""Neck removal: keep a fixed height below the top of the head."""

import numpy as np
from scipy import ndimage

from neurokan.errors import ScanError
from neurokan.space.volume import Volume

_BELOW_TOP_MM = 185  # scalp to the foot of the cerebellum, with room for a tilted head
_ABOVE_TOP_MM = 10
_SEARCH_MM = 4
_LEAST_SMOOTHNESS = 0.3  # correlation of neighbouring voxels; that of noise is 0


def without_neck(scan: Volume) -> Volume:
    """The head, with RAS axes."""
    upright = scan.reoriented()
    top_mm = head_top_mm(upright)
    low, high = np.round(
        np.array([top_mm - _BELOW_TOP_MM, top_mm + _ABOVE_TOP_MM]) / upright.grid.voxel_mm[2]
    )
    return upright.cropped(np.s_[:, :, max(0, int(low)) : int(high)])


def head_top_mm(upright: Volume) -> float:
    """The height of the head's top above the lowest slice, in a scan with RAS axes."""
    lines = np.moveaxis(upright.data, upright.grid.voxel_mm.argmin(), 0)[:, ::4, ::4]
    if lines.std() and np.corrcoef(lines[1:].ravel(), lines[:-1].ravel())[0, 1] < _LEAST_SMOOTHNESS:
        raise ScanError("the image is noise: neighbouring voxels are unrelated")
    coarse = upright.coarsened(_SEARCH_MM)
    air, bright = np.percentile(coarse.data, [2, 98])
    # Opening drops ghosts and specks, which would otherwise pass for the top of the head.
    tissue = ndimage.binary_opening(coarse.data > air + 0.15 * (bright - air))
    pieces, count = ndimage.label(tissue)
    if not count:
        raise ScanError("no head was found in the image")
    head = pieces == np.bincount(pieces[tissue]).argmax()
    return float((np.flatnonzero(head.any(axis=(0, 1)))[-1] + 1) * coarse.grid.voxel_mm[2])
