"""The training cache of the 3D networks."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F

from neurokan.space.volume import Volume, load_volume
from neurokan.training.stack import new_stack, scaled

log = logging.getLogger(__name__)


def network_input(volume: Volume, voxel_mm: float | None, scaling: str = "percentile") -> Volume:
    data = scaled(volume.data, scaling)
    factors = np.maximum(1, (voxel_mm or 0) / volume.grid.voxel_mm)
    grid = volume.grid.rescaled(tuple(max(1, round(side)) for side in data.shape / factors))
    if grid.shape != data.shape:
        data = F.interpolate(torch.from_numpy(data)[None, None], grid.shape, mode="area")[0, 0].numpy()
    return Volume(data, grid.affine)


def write_stack(
    path: Path,
    subjects: Sequence[str],
    images: Sequence[str],
    files: Sequence[Path],
    voxel_mm: float | None,
    threads: int = 1,
    scaling: str = "percentile",
) -> None:
    grid = network_input(load_volume(files[0]), voxel_mm).grid
    with new_stack(path, subjects, images, grid) as stack, ThreadPoolExecutor(threads) as pool:

        def store(row: int) -> None:
            stack[row] = network_input(load_volume(files[row]), voxel_mm, scaling).data

        for done, _ in enumerate(pool.map(store, range(len(files))), 1):
            log.info("volume %d/%d", done, len(files))
