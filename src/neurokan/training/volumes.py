"""The training cache of the 3D networks."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F

from neurokan.space.volume import Array, Volume, load_volume
from neurokan.training.stack import save_stack, scaled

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
    def read(file: Path) -> Array:
        return network_input(load_volume(file), voxel_mm, scaling).data.astype(np.float16, order="C")

    def rows() -> Iterator[Array]:
        # `pool.map` would read on however far a slow disk lags behind.
        with ThreadPoolExecutor(threads) as pool:
            ahead = deque(pool.submit(read, file) for file in files[:threads])
            for row in range(len(files)):
                if row + threads < len(files):
                    ahead.append(pool.submit(read, files[row + threads]))
                yield ahead.popleft().result()
                log.info("volume %d/%d", row + 1, len(files))

    save_stack(path, subjects, images, network_input(load_volume(files[0]), voxel_mm).grid, rows())
