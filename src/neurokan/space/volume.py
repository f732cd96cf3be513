"""A 3D image with its place in the world, and the few things done to one."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from neurokan.files import atomic

Array = NDArray[Any]
Box = tuple[slice, ...]

# In a NIfTI header's description, this marks an image as synthetic wherever it is copied to.
SYNTHETIC_MARK = "neurokan phantom: synthetic"


@dataclass(frozen=True)
class Grid:
    shape: tuple[int, ...]
    affine: Array
    """Voxel indices to RAS millimetres."""

    @property
    def voxel_mm(self) -> Array:
        return nib.affines.voxel_sizes(self.affine)

    @property
    def voxel_ml(self) -> float:
        return abs(float(np.linalg.det(self.affine[:3, :3]))) / 1000

    def rescaled(self, shape: tuple[int, ...]) -> "Grid":
        """The same field of view, cut into another number of voxels."""
        factors = np.divide(self.shape, shape)
        return Grid(shape, self.affine @ nib.affines.from_matvec(np.diag(factors), (factors - 1) / 2))

    def indices_of(self, points: Array) -> Array:
        """Fractional voxel indices of world points; both are N×3."""
        return nib.affines.apply_affine(np.linalg.inv(self.affine), points)

    def contains(self, points: Array) -> Array:
        indices = self.indices_of(points)
        return np.all((indices >= -0.5) & (indices <= np.subtract(self.shape, 0.5)), axis=1)


@dataclass(frozen=True)
class Volume:
    data: Array
    affine: Array
    synthetic: bool = False

    @property
    def grid(self) -> Grid:
        return Grid(self.data.shape, self.affine)

    def with_data(self, data: Array) -> "Volume":
        return Volume(data, self.affine, self.synthetic)

    def sha256(self) -> str:
        return hashlib.sha256(self.data.tobytes()).hexdigest()

    def world_points(self) -> Array:
        """The RAS millimetres of the non-zero voxels, N×3."""
        return nib.affines.apply_affine(self.affine, np.argwhere(self.data))

    def cropped(self, box: Box) -> "Volume":
        corner = nib.affines.from_matvec(np.eye(3), [side.start or 0 for side in box])
        return Volume(self.data[box], self.affine @ corner, self.synthetic)

    def placed_on(self, grid: Grid) -> "Volume":
        """The same voxels on a grid that differs only in its axis order and extent; zero beyond them."""
        turn = nib.orientations.ornt_transform(
            nib.io_orientation(self.affine), nib.io_orientation(grid.affine)
        )
        turned = self._turned(turn)
        start = grid.indices_of(turned.affine[None, :3, 3])[0].round().astype(int)
        low, high = np.maximum(start, 0), np.minimum(start + turned.data.shape, grid.shape)
        data = np.zeros(grid.shape, self.data.dtype)
        data[tuple(map(slice, low, high))] = turned.data[tuple(map(slice, low - start, high - start))]
        return Volume(data, grid.affine, self.synthetic)

    def reoriented(self) -> "Volume":
        """The same voxels, with the axes in RAS order. Nothing is interpolated."""
        return self._turned(nib.io_orientation(self.affine))

    def _turned(self, orientation: Array) -> "Volume":
        affine = self.affine @ nib.orientations.inv_ornt_aff(orientation, self.data.shape)
        return Volume(nib.apply_orientation(self.data, orientation), affine, self.synthetic)

    def coarsened(self, voxel_mm: float) -> "Volume":
        """Means over blocks about `voxel_mm` wide; blocks at the far edges are filled up with zeros."""
        factors = np.maximum(1, np.round(voxel_mm / self.grid.voxel_mm)).astype(int)
        data = np.pad(self.data, [(0, spare) for spare in -np.array(self.data.shape) % factors])
        padded = Grid(data.shape, self.affine)
        for axis, factor in enumerate(factors):
            parts = [data[(slice(None),) * axis + (slice(start, None, factor),)] for start in range(factor)]
            data = sum(parts[1:], parts[0].astype(np.float32)) / np.float32(factor)
        return Volume(data, padded.rescaled(data.shape).affine, self.synthetic)

    def resampled(self, grid: Grid, *, to_grid_world: Array | None = None, order: int = 1) -> "Volume":
        """This image on `grid`, zero outside its field of view. `to_grid_world` moves it first."""
        placed = self.affine if to_grid_world is None else to_grid_world @ self.affine
        # Rounding keeps voxels on the very edge of a shared grid from falling outside it.
        matrix = np.round(np.linalg.inv(placed) @ grid.affine, 6)
        dtype = self.data.dtype if order == 0 else np.float32
        data = ndimage.affine_transform(self.data, matrix, output_shape=grid.shape, output=dtype, order=order)
        return Volume(data, grid.affine, self.synthetic)

    def at(self, points: Array) -> Array:
        """Trilinear values at world points (N×3); beyond the grid, those at its edge."""
        indices = self.grid.indices_of(points).T
        return ndimage.map_coordinates(self.data, indices, output=np.float32, order=1, mode="nearest")


def bounding_box(mask: Array, margin: Array | int = 0) -> Box:
    (box,) = ndimage.find_objects(mask.astype(np.uint8))
    return tuple(
        slice(max(0, side.start - int(extra)), side.stop + int(extra))
        for side, extra in zip(box, np.broadcast_to(margin, 3), strict=True)
    )


def load_volume(path: Path) -> Volume:
    """Read an image that neurokan wrote or ships. Users' scans go through `preprocess.read`."""
    image = nib.Nifti1Image.from_filename(path)
    return Volume(np.asarray(image.dataobj), image.affine, is_synthetic(image.header))


def is_synthetic(header: nib.AnalyzeHeader) -> bool:
    return header["descrip"].item() == SYNTHETIC_MARK.encode()


def save_volume(path: Path, volume: Volume, space: str = "scanner") -> None:
    data = volume.data.astype(np.uint8) if volume.data.dtype == bool else volume.data
    image = nib.Nifti1Image(data, volume.affine)
    image.set_sform(volume.affine, space)
    image.set_qform(volume.affine, space)
    image.header.set_xyzt_units("mm")
    image.header["descrip"] = SYNTHETIC_MARK if volume.synthetic else ""
    with atomic(path) as scratch:
        image.to_filename(scratch)
