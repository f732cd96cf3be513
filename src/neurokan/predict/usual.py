"""Slices pass no registration that would refuse a wrong picture, so they are held against the training's."""

from collections.abc import Iterable

import numpy as np
from scipy import ndimage

from neurokan.cohort.pixels import stretched
from neurokan.errors import ScanError
from neurokan.predict.card import Usual
from neurokan.preprocess.quality import correlation
from neurokan.space.volume import Array

_SIZE, _CORRELATION_MARGIN, _DETAIL_FACTOR = 32, 0.1, 1.3


def usual_slices(slices: Iterable[Array]) -> Usual:
    small = np.array([stretched(one.astype(np.float32), _SIZE) for one in slices])
    mean = small.mean(0)
    low, high = np.percentile([_traits(one, mean) for one in small], [0.5, 99.5], axis=0)
    return Usual(
        mean=mean.astype(float).round(3).tolist(),
        least_correlation=low[0] - _CORRELATION_MARGIN,
        least_inner_correlation=low[1] - _CORRELATION_MARGIN,
        detail=(low[2] / _DETAIL_FACTOR, high[2] * _DETAIL_FACTOR),
    )


def require_usual(pixels: Array, usual: Usual) -> None:
    whole, inner, detail = _traits(stretched(pixels, _SIZE), np.array(usual.mean))
    if whole < usual.least_correlation or inner < usual.least_inner_correlation:
        raise ScanError("it does not look like the brain slices that the model knows")
    if not usual.detail[0] <= detail <= usual.detail[1]:
        raise ScanError("its texture is not that of the brain slices that the model knows")


def _traits(small: Array, mean: Array) -> tuple[float, float, float]:
    """Its correlation with the mean slice, whole and well inside the brain, and its fine contrast there."""
    brain = ndimage.binary_fill_holes(mean > mean.mean())
    inside = inner if (inner := ndimage.binary_erosion(brain, iterations=2)).any() else brain
    fine = small - ndimage.gaussian_filter(small, 1)
    detail = float(fine[inside].std() / (small.std() or 1))
    return correlation(small.ravel(), mean.ravel()), correlation(small[inside], mean[inside]), detail
