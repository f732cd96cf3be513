"""The training cache: scaled images in half precision, in one memory-mapped array. It needs no PyTorch."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neurokan.files import atomic, read_json, write_json
from neurokan.space.volume import Array, Grid

_BRIGHT_PERCENTILE = {"percentile": 99.5, "maximum": 100}
_LIMIT = 2.0


@dataclass(frozen=True)
class Stack:
    data: Array
    """(scans, X, Y, Z), or (slices, height, width)"""
    subjects: list[str]
    grid: Grid
    images: Sequence[str] = ()

    def rows(self, target_of: Mapping[str, int], by: str = "subject") -> dict[int, int]:
        """The target of each row whose subject, or else image, has one."""
        names = self.subjects if by == "subject" else self.images
        return {row: target_of[name] for row, name in enumerate(names) if name in target_of}

    def names(self, rows: Sequence[int]) -> tuple[list[str], list[str]]:
        """The subjects and the images in these rows."""
        return [self.subjects[row] for row in rows], [self.images[row] if self.images else "" for row in rows]


def scaled(data: Array, scaling: str) -> Array:
    """By its own bright tissue, so that neither a hot voxel nor another scan changes it."""
    bright = np.percentile(np.abs(data[data != 0]), _BRIGHT_PERCENTILE[scaling])
    return np.clip(data / bright, -_LIMIT, _LIMIT).astype(np.float32)


def save_stack(
    path: Path, subjects: Sequence[str], images: Sequence[str], grid: Grid, rows: Iterable[Array]
) -> None:
    """One row at a time. What the rows are goes into a JSON file beside them."""
    header = {"descr": "<f2", "fortran_order": False, "shape": (len(subjects), *map(int, grid.shape))}
    # Not through a memory map, where a full disk kills the process without a word.
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for _, row in zip(subjects, rows, strict=True):
            file.write(np.broadcast_to(row, grid.shape).astype("<f2", order="C").data)
    about = {"subjects": list(subjects), "images": list(images), "affine": grid.affine.tolist()}
    write_json(path.with_suffix(".json"), about)


def read_stack(path: Path) -> Stack:
    # Read-only, because the system refuses a writable map that is larger than its memory.
    data, about = np.asarray(np.load(path, mmap_mode="r")), read_json(path.with_suffix(".json"))
    return Stack(data, about["subjects"], Grid(data.shape[1:], np.array(about["affine"])), about["images"])
