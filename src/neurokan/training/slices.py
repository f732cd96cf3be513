"""The training cache of the 2D networks: slice images, or slices cut from the cached volumes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from neurokan.cohort.index import CohortIndex
from neurokan.cohort.pixels import read_pixels, stretched
from neurokan.config.settings import Slices
from neurokan.errors import InputError
from neurokan.space.volume import Array, Grid, load_volume
from neurokan.training.stack import save_stack, scaled


def stack_pictures(
    path: Path, usable: pd.DataFrame, index: CohortIndex, root: Path, size: int, scaling: str
) -> None:
    place_of = {source.image: source.places[0] for scan in index.scans.values() for source in scan.candidates}
    pictures = (scaled(read_pixels(root, place_of[image]), scaling) for image in usable["image"])
    _write(path, list(usable["subject"]), list(usable["image"]), pictures, size)


def stack_cuts(path: Path, usable: pd.DataFrame, derivatives: Path, settings: Slices, scaling: str) -> None:
    """Axial, with the front at the top and the left on the left."""
    files = [derivatives / name for name in usable["volume"]]
    heights = _heights(load_volume(files[0]).grid, settings)
    volumes = (scaled(load_volume(file).data.astype(np.float32), scaling) for file in files)
    cuts = (np.rot90(volume[:, :, index]) for volume in volumes for index in heights)
    names = [f"{image} at z = {mm:.4g} mm" for image in usable["image"] for mm in heights.values()]
    _write(path, list(usable["subject"].repeat(len(heights))), names, cuts, settings.size)


def _heights(grid: Grid, settings: Slices) -> dict[int, float]:
    """The MNI height of each wanted slice that the volumes have, by its index."""
    step, lowest = grid.affine[2, 2:]
    wanted = np.round((np.linspace(settings.from_mm, settings.to_mm, settings.count) - lowest) / step)
    if not (found := {int(index): lowest + index * step for index in wanted if 0 <= index < grid.shape[2]}):
        raise InputError(
            f"The volumes reach from z = {lowest:.0f} to {lowest + step * (grid.shape[2] - 1):.0f} mm. "
            "Set slices.from_mm and slices.to_mm within that."
        )
    return found


def _write(path: Path, subjects: list[str], images: list[str], slices: Iterator[Array], size: int) -> None:
    rows = (stretched(pixels, size) for pixels in slices)
    save_stack(path, subjects, images, Grid((size, size), np.eye(4)), rows)
