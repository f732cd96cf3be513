"""The training cache: every usable volume, scaled and in half precision, in one memory-mapped array."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F

from neurokan.files import atomic, write_json
from neurokan.space.volume import Volume, load_volume

_BRIGHT_PERCENTILE = {"percentile": 99.5, "maximum": 100}
_LIMIT = 2.0

log = logging.getLogger(__name__)


def network_input(volume: Volume, voxel_mm: float | None, scaling: str = "percentile") -> Volume:
    """Scaled by its own bright tissue, so that neither a hot voxel nor another scan changes it."""
    bright = np.percentile(np.abs(volume.data[volume.data != 0]), _BRIGHT_PERCENTILE[scaling])
    data = np.clip(volume.data / bright, -_LIMIT, _LIMIT).astype(np.float32)
    factors = np.maximum(1, (voxel_mm or 0) / volume.grid.voxel_mm)
    grid = volume.grid.rescaled(tuple(max(1, round(side)) for side in data.shape / factors))
    if grid.shape != data.shape:
        data = F.interpolate(torch.from_numpy(data)[None, None], grid.shape, mode="area")[0, 0].numpy()
    return Volume(data, grid.affine)


def write_stack(
    path: Path,
    subjects: Sequence[str],
    files: Sequence[Path],
    voxel_mm: float | None,
    threads: int = 1,
    scaling: str = "percentile",
) -> None:
    """Write the array to `path`, and its subjects and affine to a JSON file beside it."""
    grid = network_input(load_volume(files[0]), voxel_mm).grid
    with atomic(path) as scratch, ThreadPoolExecutor(threads) as pool:
        stack = np.lib.format.open_memmap(scratch, "w+", np.float16, (len(files), *grid.shape))

        def store(row: int) -> None:
            stack[row] = network_input(load_volume(files[row]), voxel_mm, scaling).data

        for done, _ in enumerate(pool.map(store, range(len(files))), 1):
            log.info("volume %d/%d", done, len(files))
        stack.flush()
    write_json(path.with_suffix(".json"), {"subjects": list(subjects), "affine": grid.affine.tolist()})
