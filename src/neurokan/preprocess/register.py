"""Twelve-parameter registration of an extracted brain to the template.

BFGS maximises the correlation on a pyramid. The template's own curvature preconditions it, so it
needs few steps, and NumPy spares each scan's job the import of PyTorch.
"""

import itertools
from dataclasses import dataclass
from functools import cache

import nibabel as nib
import numpy as np
from scipy import ndimage, optimize

from neurokan.space.template import template
from neurokan.space.volume import Array, Volume

# Voxel size in mm, and how many of the best fits so far go into that level.
_LEVELS = ((8, None), (4, 3), (2, 1))
_MARGIN_MM = 8  # the fit must see the dark outside of the brain's edge
_MAX_STEPS = 40
_CONVERGED = 1e-3


@dataclass(frozen=True)
class _Target:
    """The template at one level of the pyramid."""

    points: Array
    """Homogeneous world coordinates, 4×N."""
    values: Array
    """With mean 0 and length 1."""
    whitening: Array
    """From parameters in which the loss is round to the entries of a 3×4 matrix."""


def register(brain: Volume) -> Array:
    """The 4×4 matrix from the brain's RAS millimetres to the template's. It never mirrors."""
    ceiling = np.percentile(brain.data[brain.data > 0], 99.5)
    fine = brain.with_data(np.clip(brain.data, 0, ceiling)).coarsened(2)
    fits = _starts(fine)
    for voxel_mm, keep in _LEVELS:
        image = _blurred(fine, voxel_mm)
        scored = [_refine(fit, image, voxel_mm) for fit in fits[:keep]]
        fits = [fit for _, fit in sorted(scored, key=lambda pair: -pair[0])]
    return np.linalg.inv(fits[0])


def _blurred(volume: Volume, voxel_mm: int) -> Volume:
    coarse = volume.coarsened(voxel_mm)
    # A dark border, so that points beyond the grid read as background.
    border = nib.affines.from_matvec(np.eye(3), [-3, -3, -3])
    data = ndimage.gaussian_filter(np.pad(coarse.data, 3), 0.6 * voxel_mm / coarse.grid.voxel_mm)
    return Volume(np.ascontiguousarray(data), coarse.affine @ border)


@cache
def _coarse_template() -> Volume:
    return template().coarsened(2)


@cache
def _target(voxel_mm: int) -> _Target:
    image = _blurred(_coarse_template(), voxel_mm)
    near = ndimage.binary_dilation(image.data > 0.2, iterations=_MARGIN_MM // voxel_mm)
    points = image.with_data(near).world_points()
    values = image.data[near] - image.data[near].mean()
    spread = np.linalg.norm(values)
    levers = np.column_stack([points, np.ones(len(points))])
    slopes = np.stack([slope[near] for slope in np.gradient(image.data, voxel_mm)], axis=1) / spread
    jacobian = (slopes[:, :, None] * levers[:, None, :]).reshape(-1, 12)
    whitening = np.linalg.inv(np.linalg.cholesky(jacobian.T @ jacobian)).T
    return _Target(levers.T.astype(np.float32), values / spread, whitening)


def _refine(start: Array, image: Volume, voxel_mm: int) -> tuple[float, Array]:
    """Improve a matrix from the template's world to the scan's; return its correlation and itself."""
    target = _target(voxel_mm)
    to_index = (np.linalg.inv(image.affine) @ start)[:3]

    def adjustment(parameters: Array) -> Array:
        return np.eye(4) + np.vstack([(target.whitening @ parameters).reshape(3, 4), np.zeros(4)])

    def loss_and_gradient(parameters: Array) -> tuple[float, Array]:
        indices = (to_index @ adjustment(parameters)).astype(np.float32) @ target.points
        sampled, slopes = _trilinear(image.data, indices)
        sampled -= sampled.mean()
        spread = np.linalg.norm(sampled) + 1e-12
        correlation = sampled @ target.values / spread
        by_value = (sampled * (correlation / spread) - target.values) / spread
        by_matrix = to_index[:, :3].T @ ((slopes * by_value) @ target.points.T)
        return 1 - float(correlation), target.whitening.T @ by_matrix.ravel()

    options = {"maxiter": _MAX_STEPS, "gtol": _CONVERGED}
    fit = optimize.minimize(loss_and_gradient, np.zeros(12), jac=True, method="BFGS", options=options)
    return 1 - fit.fun, start @ adjustment(fit.x)


def _trilinear(data: Array, indices: Array) -> tuple[Array, Array]:
    """Values (N) and their exact slopes along each axis (3×N) at fractional indices (3×N)."""
    indices = np.clip(indices, 0, np.array(data.shape, np.float32)[:, None] - 1.001)
    floor = np.floor(indices)
    x, y, z = indices - floor
    offsets = np.ravel_multi_index(tuple(np.indices((2, 2, 2))), data.shape)
    corners = data.take(offsets[..., None] + np.ravel_multi_index(tuple(floor.astype(int)), data.shape))

    def between(pair: Array, share: Array) -> Array:
        return pair[0] + (pair[1] - pair[0]) * share

    plane = between(corners, x)
    line = between(plane, y)
    along_x = between(between(corners[1] - corners[0], y), z)
    return between(line, z), np.stack([along_x, between(plane[1] - plane[0], z), line[1] - line[0]])


def _starts(brain: Volume) -> list[Array]:
    """The header's pose, and every rotation that lays the principal axes on the template's."""
    centre, axes, size = _moments(brain)
    template_centre, template_axes, template_size = _moments(_coarse_template())
    matchings = [
        axes @ (np.eye(3)[list(order)] * signs) @ template_axes.T
        for order in itertools.permutations(range(3))
        for signs in itertools.product((1, -1), repeat=3)
    ]
    rotations = [np.eye(3), *(matching for matching in matchings if np.linalg.det(matching) > 0)]
    linear_parts = [rotation * size / template_size for rotation in rotations]
    return [nib.affines.from_matvec(linear, centre - linear @ template_centre) for linear in linear_parts]


def _moments(brain: Volume) -> tuple[Array, Array, float]:
    points = brain.with_data(brain.data > 0).world_points()
    variances, axes = np.linalg.eigh(np.cov(points.T))
    return points.mean(axis=0), axes, float(np.sqrt(variances.sum()))
