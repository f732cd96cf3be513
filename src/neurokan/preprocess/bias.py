"""Bias-field estimation with N4."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from neurokan.space.volume import Array, Volume

_FIT_MM = 8  # white matter comes out as even as at 6 mm, in under half the time
_ITERATIONS = [50] * 4  # three levels leave white matter visibly uneven


def bias_field(brain: Volume) -> Array:
    """The smooth field that multiplies a brain (zero outside), with a median of 1 inside it."""
    steps = np.maximum(1, np.round(_FIT_MM / brain.grid.voxel_mm)).astype(int)
    # Single voxels, not block means: N4 sharpens the histogram, which averaging would blur.
    samples = brain.data[:: steps[0], :: steps[1], :: steps[2]]
    image = sitk.GetImageFromArray(np.ascontiguousarray(samples, np.float32))
    n4 = sitk.N4BiasFieldCorrectionImageFilter()
    n4.SetMaximumNumberOfIterations(_ITERATIONS)
    n4.Execute(image, image > 0)
    log_field = sitk.GetArrayFromImage(n4.GetLogBiasFieldAsImage(image))
    log_field -= np.median(log_field[samples > 0])
    for axis, (step, size) in enumerate(zip(steps, brain.data.shape, strict=True)):
        # Linear interpolation along one axis at a time is a small matrix product.
        known = log_field.shape[axis]
        weights = ndimage.affine_transform(
            np.eye(known, dtype=np.float32),
            np.diag([1 / step, 1]),
            output_shape=(size, known),
            order=1,
            mode="nearest",
        )
        log_field = np.moveaxis(np.tensordot(weights, log_field, (1, axis)), 0, axis)
    return np.exp(log_field)
