"""A first guess at the time that training takes, until the run has measured its own pace."""

import math
import shutil
from pathlib import Path
from typing import Any

from neurokan.files import read_json

_FULL_SHAPE = (160, 192, 160)
_CORE_SECONDS_A_SCAN, _GPU_SECONDS_A_SCAN = 5.0, 0.01
_CORE_SECONDS_A_SLICE, _GPU_SECONDS_A_SLICE, _FULL_SLICE = 0.12, 0.0005, 224
_START_SECONDS = 5


def training_seconds(scan_passes: float, record: Path, training: dict[str, Any], threads: int) -> float:
    """`record` is any scan's; once it exists, it tells the volumes' size."""
    shape = (record.exists() and read_json(record)["shape"]) or _FULL_SHAPE
    padded = [32 * math.ceil(side / max(1, training["voxel_mm"] or 1) / 32) for side in shape]
    full_scan = _GPU_SECONDS_A_SCAN if _on_gpu(training) else _CORE_SECONDS_A_SCAN / threads**0.85
    return _START_SECONDS + scan_passes * full_scan * math.prod(padded) / math.prod(_FULL_SHAPE)


def slice_seconds(passes: float, size: int, training: dict[str, Any], threads: int) -> float:
    full_slice = _GPU_SECONDS_A_SLICE if _on_gpu(training) else _CORE_SECONDS_A_SLICE / threads**0.85
    return _START_SECONDS + passes * full_slice * (size / _FULL_SLICE) ** 2


def _on_gpu(training: dict[str, Any]) -> bool:
    return training["device"] != "cpu" and bool(shutil.which("nvidia-smi"))
