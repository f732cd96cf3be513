"""Read the training cache. Jobs that only read it need not import PyTorch."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neurokan.files import read_json
from neurokan.space.volume import Array, Grid


@dataclass(frozen=True)
class VolumeStack:
    volumes: Array
    """(scans, X, Y, Z)"""
    subjects: list[str]
    grid: Grid


def read_stack(path: Path) -> VolumeStack:
    # Copy-on-write, because PyTorch wants arrays that it could write to.
    volumes, about = np.load(path, mmap_mode="c"), read_json(path.with_suffix(".json"))
    return VolumeStack(volumes, about["subjects"], Grid(volumes.shape[1:], np.array(about["affine"])))
