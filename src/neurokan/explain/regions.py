"""Pool the folds' maps, average them in atlas regions, and rank those."""

import nibabel as nib
import numpy as np
import pandas as pd

from neurokan.explain.methods import METHODS
from neurokan.space.atlas import Atlas, aal3
from neurokan.space.volume import Array, Grid, Volume, save_volume
from neurokan.training.runs import Run

FUSED = "fused"
_MIN_SEEN = 0.5  # a region that lies mostly outside a slab gets no rank


def explain_run(run: Run, grid: Grid) -> pd.DataFrame:
    """Rank the AAL3 regions in every map, and save the leading map on the training grid."""
    maps = group_maps(run, grid)
    everywhere = Volume(np.ones(grid.shape, bool), grid.affine)
    leading = next(iter(maps.values())).at(everywhere.world_points()).reshape(grid.shape)
    save_volume(run.saliency_map, everywhere.with_data(leading), space="mni")
    table = rank_regions(maps, grid, aal3())
    return pd.DataFrame({"experiment": run.experiment, "task": run.task, **table.to_dict("series")})


def group_maps(run: Run, grid: Grid) -> dict[tuple[str, str], Volume]:
    """The map of each method and plane; the first is the one to lead with."""
    saved = [dict(np.load(fold.saliency)) for fold in run.folds]
    maps = {}
    for name, method in METHODS.items():
        # Each fold's model has its own scale, and should have an equal say.
        if not (folds := [_unit_peak(fold[name]) for fold in saved if name in fold]):
            continue
        planes = _unit_peak(np.mean(folds, axis=0))
        cell = method.cell_voxels
        affine = grid.affine @ nib.affines.from_matvec(cell * np.eye(3), [(cell - 1) / 2] * 3)
        for plane, data in {
            FUSED: planes.sum(0),
            **dict(zip(saved[0]["planes"].tolist(), planes, strict=True)),
        }.items():
            maps[name, plane] = Volume(data.astype(np.float32), affine)
    return maps


def _unit_peak(planes: Array) -> Array:
    return planes / (np.abs(planes.sum(0)).max() or 1)


def rank_regions(maps: dict[tuple[str, str], Volume], grid: Grid, atlas: Atlas) -> pd.DataFrame:
    """Rank the regions that lie in `grid` by their mean in each map."""
    points = atlas.labels.world_points()
    ids, seen = atlas.labels.data[atlas.labels.data > 0], grid.contains(points)
    seen_share = pd.Series(seen).groupby(ids).mean()
    points, ids = points[seen], ids[seen]
    tables = []
    for position, ((method, plane), volume) in enumerate(maps.items()):
        scores = pd.Series(volume.at(points), dtype=float).groupby(ids).mean()
        scores = scores[seen_share[scores.index] >= _MIN_SEEN].sort_values(ascending=False, kind="stable")
        table = {
            "method": method,
            "plane": plane,
            "region_id": scores.index,
            "region": scores.index.map(atlas.names),
            "score": scores.to_numpy().round(5),
            "rank": np.arange(1, len(scores) + 1),
            "default": "true" if position == 0 else "false",
        }
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True)
