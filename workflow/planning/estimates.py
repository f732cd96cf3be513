"""What a network needs, from measurements on CPUs. The figures for a GPU are guesses."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from planning.records import read_current

_FULL_SHAPE, _FULL_SLICE = (160, 192, 160), 224
_START_SECONDS, _START_MB, _GPU_HOST_MB = 5, 1200, 6000
_LARGEST_CACHE_MB = 16_000  # the rest of a larger one is read from disk in each epoch


@dataclass(frozen=True)
class Cost:
    """Of one training pass over one image."""

    core_seconds: float
    gpu_seconds: float
    working_mb: float
    cached_mb: float

    def seconds(self, passes: float, cores: int, gpu: bool) -> float:
        return _START_SECONDS + passes * (self.gpu_seconds if gpu else self.core_seconds / cores**0.85)

    def mb(self, batch: int, images: int, gpu: bool) -> float:
        working = _GPU_HOST_MB if gpu else _START_MB + batch * self.working_mb
        return working + min(_LARGEST_CACHE_MB, images * self.cached_mb)


def volume_share(record: Path, voxel_mm: float | None) -> float:
    """The size of a network's input, against the usual. `record` is any scan's, and may not exist yet."""
    shape = (record.exists() and read_current(str(record))["shape"]) or _FULL_SHAPE
    padded = [32 * math.ceil(side / max(1, voxel_mm or 1) / 32) for side in shape]
    return math.prod(padded) / math.prod(_FULL_SHAPE)


def volume_cost(share: float, model: dict[str, Any]) -> Cost:
    work = share * len(model["planes"]) / 3
    return Cost(5.0 * work, 0.02 * work, 2200 * work, 10 * share)


def slice_cost(size: int, backbone: str) -> Cost:
    share = (size / _FULL_SLICE) ** 2
    work = share * (1 if backbone.startswith("resnet18") else 10)
    return Cost(0.12 * work, 0.0005 * work, 55 * work, 0.1 * share)
