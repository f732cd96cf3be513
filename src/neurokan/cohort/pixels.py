"""Read a slice image as grey values."""

import zipfile
from functools import lru_cache
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps

from neurokan.cohort.listing import ZIP_DAMAGE, member_path, require_readable
from neurokan.cohort.machine import raise_machine_fault
from neurokan.cohort.source import Place
from neurokan.errors import ScanError
from neurokan.limits import MAX_MEGAPIXELS, MAX_PICTURE_MB
from neurokan.space.volume import Array

BLANK = "it is blank"
_DEEP_MODES = ("I", "I;16", "I;16B", "F")


def read_pixels(root: Path, place: Place) -> Array:
    """Rows from the top, as a viewer shows them. What is transparent is black."""
    try:
        with _open(root, place) as file, Image.open(file, formats=["JPEG", "PNG"]) as stored:
            if stored.width * stored.height > MAX_MEGAPIXELS * 1e6:
                raise Image.DecompressionBombError
            picture = ImageOps.exif_transpose(stored)
    except Image.DecompressionBombError as error:
        raise ScanError(f"it is above the limit of {MAX_MEGAPIXELS} megapixels") from error
    except FileNotFoundError as error:
        (root / place.archive).stat()  # a machine that lacks the whole folder or zip is at fault
        raise ScanError("the file does not exist") from error
    except (OSError, SyntaxError, ValueError, *ZIP_DAMAGE) as error:
        raise_machine_fault(error)
        if "out of memory" in str(error):  # from one of Pillow's decoders
            raise MemoryError from error
        raise ScanError("it is not a readable JPEG or PNG") from error
    if picture.mode in _DEEP_MODES:  # converting these would cut them off at 255
        pixels = np.asarray(picture, np.float32)
    else:
        grey, opacity = np.asarray(picture.convert("RGBA").convert("LA"), np.float32).transpose(2, 0, 1)
        pixels = grey * (opacity / 255)
    if not np.ptp(pixels):
        raise ScanError(BLANK)
    return pixels


def stretched(pixels: Array, size: int) -> Array:
    return np.asarray(Image.fromarray(pixels).resize((size, size), Image.Resampling.BILINEAR))


def _open(root: Path, place: Place) -> IO[bytes]:
    if not place.archive:
        _check_size((root / place.path).stat().st_size)
        return (root / place.path).open("rb")
    archive, entries = _opened(root / place.archive, (root / place.archive).stat().st_mtime_ns)
    require_readable(entries[place.path], root / place.archive)
    _check_size(entries[place.path].file_size)
    return archive.open(entries[place.path])


def _check_size(size: int) -> None:
    if size > MAX_PICTURE_MB * 1e6:
        raise ScanError(f"it is above the limit of {MAX_PICTURE_MB} MB")


@lru_cache(maxsize=32)
def _opened(path: Path, _version: int) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
    archive = zipfile.ZipFile(path)
    return archive, {member_path(entry): entry for entry in archive.infolist()}
