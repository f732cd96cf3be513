"""The pictures by which a person can check a scan."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from neurokan.errors import ScanError
from neurokan.files import atomic
from neurokan.preprocess.records import Record
from neurokan.space.template import cropped_template
from neurokan.space.volume import Array, Volume

_SIDE = 192
_RAW_MM = 4


def save_picture(path: Path, volume: Volume) -> None:
    """Three slices with the template's outline. Nothing far outside it is drawn, so no face shows."""
    reference = cropped_template()
    panels = []
    for axis, index in enumerate((86, 95, 75)):
        plane = reference.cropped(
            tuple(slice(index, index + 1) if a == axis else slice(None) for a in range(3))
        )
        inside = ndimage.binary_fill_holes(plane.data.squeeze() > 0)
        colour = _grey(
            volume.resampled(plane.grid).data.squeeze() * ndimage.binary_dilation(inside, iterations=8)
        )
        colour[inside & ~ndimage.binary_erosion(inside)] = (255, 150, 40)
        spare = (_SIDE - colour.shape[1]) // 2
        panels.append(np.pad(np.rot90(colour), [(spare, spare), (0, 0), (0, 0)]))
    _save(path, panels)


@contextmanager
def pictured_if_refused(scan: Volume, path: Path, record: Record) -> Iterator[None]:
    """A scan that fails before registration gets its three middle slices, too coarse to show a face."""
    try:
        yield
    except ScanError:
        coarse = scan.reoriented().coarsened(_RAW_MM).data
        slices = (np.rot90(_grey(coarse.take(size // 2, axis))) for axis, size in enumerate(coarse.shape))
        _save(path, [np.asarray(Image.fromarray(one).resize((_SIDE, _SIDE))) for one in slices])
        record.picture = path
        raise


def _grey(values: Array) -> Array:
    grey = np.clip(values / (np.percentile(values, 99.5) or 1), 0, 1) * 235
    return np.repeat(grey[..., None], 3, axis=2).astype(np.uint8)


def _save(path: Path, panels: list[Array]) -> None:
    with atomic(path) as scratch:
        Image.fromarray(np.hstack(panels)).save(scratch, quality=80, subsampling=0)
