"""Read a map at an atlas's regions."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse

from neurokan.explain.methods import METHODS, PAPERS
from neurokan.space.atlas import Atlas
from neurokan.space.volume import Array, Grid

_MIN_SEEN = 0.5  # a region that lies mostly outside a slab gets no rank


@dataclass(frozen=True)
class Reader:
    regions: pd.DataFrame
    """`region_id`, `region`, `resolved`, and the centre `x`, `y`, `z`."""
    weights: sparse.csr_array
    """(regions, cells)"""
    covered: Array
    """The share of each cell that lies in any region."""

    def scores(self, maps: Array) -> Array:
        """From (..., x, y, z) to (..., regions)."""
        rows = maps.reshape(-1, self.weights.shape[1])
        return np.array([self.weights @ row.astype(float) for row in rows], np.float32).reshape(
            *maps.shape[:-3], -1
        )

    def outside(self, heat: Array) -> float:
        """The share of a map's positive part that lies in no region."""
        positive = np.maximum(heat.ravel(), 0)
        return float(positive @ (1 - self.covered) / (positive.sum() or 1))


def reader(method: str, atlas: Atlas, grid: Grid, shape: tuple[int, ...]) -> Reader:
    """For this method's maps of `shape`, of volumes on `grid`. A region's score is its mean.

    But for the paper's method, ventricles count, and a region too small to resolve is averaged over the
    smallest volume that can be: otherwise tiny nuclei beside a lesion outrank it.
    """
    atlas = atlas if method == PAPERS else atlas.with_ventricles
    cells, points = METHODS[method].cells(grid, shape), atlas.labels.world_points()
    ids, region = np.unique(atlas.labels.data[atlas.labels.data > 0], return_inverse=True)
    table = pd.DataFrame(points, columns=list("xyz")).groupby(region).mean().round(1)
    seen, sizes = grid.contains(points), np.bincount(region)
    points, region = points[seen], region[seen]
    counts = np.bincount(region, minlength=len(ids))

    sums = _shares(region, cells.indices_of(points), len(ids), shape)
    voxel_ml = atlas.labels.grid.voxel_ml
    least = METHODS[method].detail_mm(grid) ** 3 / 1000 / voxel_ml
    divisors = np.maximum(counts, 1 if method == PAPERS else least)
    table = table.assign(region_id=ids, region=[atlas.names[one] for one in ids], resolved=sizes >= least)
    kept = np.flatnonzero(counts >= _MIN_SEEN * sizes)
    weights = (sparse.diags_array(1 / divisors) @ sums).tocsr()[kept]
    return Reader(
        table.iloc[kept].reset_index(drop=True),
        weights,
        np.minimum(1, sums.sum(0) * voxel_ml / cells.voxel_ml),
    )


def _shares(region: Array, where: Array, regions: int, shape: tuple[int, ...]) -> sparse.csr_array:
    """(regions, cells): each voxel, at its fractional cell index, shared among the eight cells around it."""
    where = np.ascontiguousarray(where.clip(0, np.subtract(shape, 1)).T)
    below, sizes = where.astype(int), (regions, *shape)
    # Voxels of one region between the same cells are summed first, as a sparse matrix is slow to fill.
    blocks, block = np.unique(np.ravel_multi_index((region, *below), sizes), return_inverse=True)
    (owner, *first), nearness = np.unravel_index(blocks, sizes), (1 + below - where, where - below)
    sums = sparse.csr_array((regions, np.prod(shape)))
    for x, y, z in product((0, 1), repeat=3):
        cell = np.ravel_multi_index((first[0] + x, first[1] + y, first[2] + z), shape, mode="clip")
        share = np.bincount(block, nearness[x][0] * nearness[y][1] * nearness[z][2])
        sums += sparse.csr_array((share, (owner, cell)), sums.shape)
    return sums
