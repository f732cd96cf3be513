"""Brain extraction with deepbet, after reorientation and neck removal."""

import warnings
from functools import cache

import nibabel as nib
import numpy as np
import torch
from deepbet import BrainExtraction
from scipy import ndimage

from neurokan.errors import ScanError
from neurokan.preprocess.neck import head_box
from neurokan.space.volume import Volume, bounding_box

BRAIN_ML_RANGE = (600, 2600)


@cache
def _deepbet() -> BrainExtraction:
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # it loads TorchScript
        return BrainExtraction(no_gpu=True)


def brain_mask(scan: Volume) -> Volume:
    """The brain, as a mask on the scan's own grid."""
    upright = scan.reoriented()
    box = head_box(upright)
    head = upright.cropped(box)
    try:
        # The network runs once, so TorchScript's profiling pass would never pay for itself.
        with torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
            _, found, _ = _deepbet().run(nib.Nifti1Image(head.data, head.affine))
    except (AssertionError, ValueError) as error:  # how deepbet says that its mask is empty
        raise ScanError("brain extraction found no brain") from error
    mask = np.zeros(upright.data.shape, bool)
    mask[box] = np.asarray(found.dataobj) > 0

    brain_ml = mask.sum() * scan.grid.voxel_ml
    if not BRAIN_ML_RANGE[0] <= brain_ml <= BRAIN_ML_RANGE[1]:
        raise ScanError(f"brain extraction found {brain_ml:.0f} ml, which is no whole adult brain")
    back = nib.orientations.ornt_transform(
        nib.io_orientation(upright.affine), nib.io_orientation(scan.affine)
    )
    return scan.with_data(nib.apply_orientation(mask, back))


def stripped(scan: Volume, mask: Volume) -> Volume:
    """The brain's box, with the rim of one voxel that interpolation needs. It holds no face."""
    box = bounding_box(mask.data, margin=2)
    head = scan.cropped(box)
    return head.with_data(np.where(ndimage.maximum_filter(mask.data[box], 3), head.data, 0))
