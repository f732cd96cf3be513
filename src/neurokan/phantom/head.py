"""One synthetic whole head, grown from the template."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache

import nibabel as nib
import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from neurokan.errors import InputError
from neurokan.space.atlas import aal3
from neurokan.space.template import template
from neurokan.space.ventricles import NAMES as VENTRICLES
from neurokan.space.ventricles import ventricles
from neurokan.space.volume import Array, Grid, Volume

_FIELD_OF_VIEW_MM = np.array([192, 240, 256])
_CENTRE_MNI = np.array([0, -15, -22])
# The template's grid with room for the scalp, face and neck.
_BODY = Grid((201, 257, 271), nib.affines.from_matvec(np.eye(3), [-100, -136, -160]))

# T1 brightness, where white matter is about 0.87.
_CSF, _BONE, _FAT, _MUSCLE = 0.25, 0.07, 0.95, 0.45
_WARP_MM = 1.5  # root mean square on each axis
_WARP_WAVELENGTH_MM = 24
_SCANNER_UNITS = 600
_ENLARGED_MM = 3.5


@dataclass(frozen=True)
class Head:
    """A scan and the truth about it; every volume is on the scan's grid."""

    scan: Volume
    to_template: Array
    mask: Volume
    field: Volume
    lesion: Volume
    """The share of tissue lost in each voxel."""


def make_head(
    seed: int | Sequence[int], regions: Sequence[str] = (), atrophy: float = 0.0, voxel_mm: float = 1.5
) -> Head:
    """In the named AAL3 `regions`, the share `atrophy` of the tissue is replaced by fluid. A
    ventricle grows into its walls.

    A seed fixes the anatomy, pose, bias field and noise, whatever the lesion.
    """
    rng = np.random.default_rng(seed)
    shape = tuple(int(n) for n in np.round(_FIELD_OF_VIEW_MM / voxel_mm))
    grid = Grid(shape, nib.affines.from_matvec(voxel_mm * np.eye(3), -_FIELD_OF_VIEW_MM / 2))
    return _imaged(rng, grid, _pose(rng), regions, atrophy)


def registered_brain(seed: int | Sequence[int], regions: Sequence[str], atrophy: float, grid: Grid) -> Volume:
    """A brain as preprocessing would leave it, on any grid in MNI space."""
    head = _imaged(np.random.default_rng(seed), grid, np.eye(4), regions, atrophy)
    return head.scan.with_data(head.scan.data * head.mask.data / head.field.data)


def _imaged(
    rng: np.random.Generator, grid: Grid, to_template: Array, regions: Sequence[str], atrophy: float
) -> Head:
    shape = grid.shape
    body, brain = _body()

    to_body = (np.linalg.inv(_BODY.affine) @ to_template @ grid.affine).astype(np.float32)
    where = np.tensordot(to_body[:3, :3], np.indices(shape, np.float32), 1) + to_body[:3, 3, None, None, None]
    where += _warp(rng, where, grid, inside=ndimage.map_coordinates(brain, where, order=0))
    tissue = ndimage.map_coordinates(body, where, order=1)
    mask = ndimage.map_coordinates(brain, where, order=0)
    lesion = np.zeros(shape, np.float32)
    if regions:
        lesion[mask] = atrophy * ndimage.map_coordinates(_outline(tuple(regions)), where[:, mask], order=1)
    tissue -= lesion * np.maximum(tissue - _CSF, 0)

    log_field = _smooth_noise(rng, shape, (3, 3, 3))
    field = np.exp((log_field - log_field[mask].mean()) * rng.uniform(0.06, 0.12) / log_field[mask].std())
    real, imaginary = rng.uniform(0.015, 0.03) * rng.standard_normal((2, *shape), np.float32)
    signal = np.hypot(tissue * field + real, imaginary) * _SCANNER_UNITS * rng.uniform(0.6, 1.6)
    scan = Volume(signal.round().astype(np.int16), grid.affine, synthetic=True)
    return Head(scan, to_template, scan.with_data(mask), scan.with_data(field), scan.with_data(lesion))


def template_head() -> Volume:
    """The head that all others are grown from, in MNI space."""
    return Volume(_body()[0] * _SCANNER_UNITS, _BODY.affine, synthetic=True)


def _pose(rng: np.random.Generator) -> Array:
    rotation = Rotation.from_euler("xyz", rng.uniform(-1, 1, 3) * [12, 6, 6], degrees=True).as_matrix()
    # The template is larger than nearly every real brain.
    stretch = np.diag(rng.uniform(1.03, 1.15, 3)) + np.triu(rng.uniform(-0.02, 0.02, (3, 3)), 1)
    return nib.affines.from_matvec(stretch @ rotation, _CENTRE_MNI + rng.uniform(-6, 6, 3))


def _warp(rng: np.random.Generator, where: Array, grid: Grid, inside: Array) -> Array:
    """Smooth displacements in mm. Their affine part is taken out, so the pose stays the true matrix."""
    knots = tuple(int(n) for n in np.round(grid.voxel_mm * grid.shape) // _WARP_WAVELENGTH_MM)
    warp = np.stack([_smooth_noise(rng, inside.shape, knots) for _ in range(3)])
    levers = np.concatenate([where, np.ones_like(where[:1])])
    affine_part, *_ = np.linalg.lstsq(levers[:, inside].T[::20], warp[:, inside].T[::20])
    warp -= np.tensordot(affine_part.T, levers, 1)
    return warp * (_WARP_MM / warp[:, inside].std())


def _smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], knots: tuple[int, ...]) -> Array:
    """Gaussian bumps of random height on a lattice of `knots`."""
    noise = rng.standard_normal(knots, np.float32)
    for size, count in zip(shape, knots, strict=True):
        distances = np.linspace(0, count - 1, size, dtype=np.float32)[:, None] - np.arange(count, dtype="f")
        noise = np.tensordot(noise, np.exp(-(distances**2)), (0, 1))
    return noise


@cache
def _body() -> tuple[Array, Array]:
    """The template inside a skull and scalp, with eyes, a face and a neck; and its brain mask."""
    brain = template().resampled(_BODY, order=0).data
    mask = ndimage.binary_fill_holes(brain > 0)
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(~mask).astype(np.float32), 1)
    i, j, k = np.indices(_BODY.shape, sparse=True)
    x, y, z = i + _BODY.affine[0, 3], j + _BODY.affine[1, 3], k + _BODY.affine[2, 3]

    def ellipsoid(at: tuple[int, int, int], radii: tuple[int, int, int]) -> Array:
        """Below 1 inside it, and inside its mirror image."""
        return (
            ((abs(x) - at[0]) / radii[0]) ** 2 + ((y - at[1]) / radii[1]) ** 2 + ((z - at[2]) / radii[2]) ** 2
        )

    neck, face = ellipsoid((0, -35, -140), (56, 60, 150)), ellipsoid((0, 35, -72), (60, 55, 70))
    layers = [
        (mask, np.maximum(brain, _CSF)),
        (depth < 2, 0.15),
        (depth < 7, _BONE),
        (ellipsoid((32, 62, -42), (13, 13, 13)) < 1, _CSF),
        (np.minimum(neck, face) < 0.8, _MUSCLE),
        ((depth < 13) | (np.minimum(neck, face) < 1), _FAT),
    ]
    places, tissues = zip(*layers, strict=True)
    return np.select(places, tissues).astype(np.float32), mask


@cache
def _outline(regions: tuple[str, ...]) -> Array:
    atlas = aal3()
    ids = {name: number for number, name in atlas.names.items()}
    for name in regions:
        if name not in [*ids, *VENTRICLES]:
            (nearest,) = get_close_matches(name, [*ids, *VENTRICLES], n=1, cutoff=0)
            raise InputError(f"phantom.regions: AAL3 has no region {name!r}. Did you mean {nearest!r}?")
    chosen = np.isin(atlas.labels.resampled(_BODY, order=0).data, [ids.get(name, -1) for name in regions])
    if sides := [side for side, name in enumerate(VENTRICLES, 1) if name in regions]:
        chosen |= np.isin(ventricles(_ENLARGED_MM).resampled(_BODY, order=0).data, sides)
    return ndimage.gaussian_filter(chosen.astype(np.float32), 1)
