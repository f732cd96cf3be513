"""Slices pass no registration that would refuse a wrong picture, so they are held against the training's."""

from collections.abc import Iterable

import numpy as np
from scipy import ndimage

from neurokan.cohort.pixels import stretched
from neurokan.errors import ScanError
from neurokan.predict.card import Usual
from neurokan.space.volume import Array

_SIZE, _CORRELATION_MARGIN, _DETAIL_FACTOR = 32, 0.1, 1.3


def usual_slices(slices: Iterable[Array]) -> Usual:
    small = np.array([stretched(one.astype(np.float32), _SIZE) for one in slices])
    mean = small.mean(0)
    correlation, detail = np.percentile([_traits(one, mean) for one in small], [0.5, 99.5], axis=0).T
    return Usual(
        mean=mean.astype(float).round(3).tolist(),
        least_correlation=correlation[0] - _CORRELATION_MARGIN,
        detail=(detail[0] / _DETAIL_FACTOR, detail[1] * _DETAIL_FACTOR),
    )


def require_usual(pixels: Array, usual: Usual) -> None:
    correlation, detail = _traits(stretched(pixels, _SIZE), np.array(usual.mean))
    if not correlation >= usual.least_correlation:
        raise ScanError(
            f"it does not look like the brain slices that the model knows (r = {correlation:.2f})"
        )
    if not usual.detail[0] <= detail <= usual.detail[1]:
        raise ScanError("its texture is not that of the brain slices that the model knows")


def _traits(small: Array, mean: Array) -> tuple[float, float]:
    """Its correlation with the mean slice, and its fine contrast well inside the brain."""
    fine, inside = (
        small - ndimage.gaussian_filter(small, 1),
        ndimage.binary_erosion(mean > mean.mean(), iterations=2),
    )
    inside = inside if inside.any() else mean > mean.mean()
    return float(np.corrcoef(small.ravel(), mean.ravel())[0, 1]), float(fine[inside].std() / small.std())
