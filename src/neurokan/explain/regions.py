"""Pool the folds' maps: group maps, ranked regions, laterality, and the regions' correlations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from neurokan.errors import InputError
from neurokan.evaluation.metrics import score
from neurokan.explain.evidence import TOP, Scores, laterality, ranking
from neurokan.explain.methods import DEFAULT, METHODS, PAPERS
from neurokan.explain.reading import Reader, reader
from neurokan.explain.spool import mapped
from neurokan.space.atlas import Atlas
from neurokan.space.volume import Array, Grid, Volume, save_volume
from neurokan.training.runs import Run

FUSED = "fused"
FoldMaps = Mapping[str, Array]
"""What `explain_fold` saved."""


@dataclass
class Explanation:
    """Each by method and plane."""

    maps: dict[tuple[str, str], Volume] = field(default_factory=dict)
    regions: dict[tuple[str, str], pd.DataFrame] = field(default_factory=dict)
    laterality: dict[tuple[str, str], pd.DataFrame] = field(default_factory=dict)
    correlations: dict[tuple[str, str], pd.DataFrame] = field(default_factory=dict)


def explain_run(
    run: Run, splits: pd.DataFrame, grid: Grid, atlas: Atlas, flipped: bool
) -> dict[str, pd.DataFrame]:
    """Save the group maps, and return the tables by name."""
    repeats = (part for _, part in run.out_of_fold(splits).groupby("repeat"))
    lowest = np.mean(
        [score(one["target"].to_numpy(), one[run.columns].to_numpy())["auc"].low for one in repeats]
    )
    found = explain([mapped(fold.saliency) for fold in run.folds], grid, atlas, bool(lowest > 0.5), flipped)
    for stale in (run.folder / "maps").glob("*.nii.gz"):
        stale.unlink()
    for (method, plane), volume in found.maps.items():
        save_volume(run.folder / f"maps/{method}_{plane}.nii.gz", volume, space="mni")
    everywhere = Volume(np.ones(grid.shape, bool), grid.affine)
    leading = found.maps[DEFAULT, FUSED].at(everywhere.world_points()).reshape(grid.shape)
    save_volume(run.saliency_map, everywhere.with_data(leading), space="mni")

    def joined(parts: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
        named = {(run.experiment, run.task, *key): part for key, part in parts.items()}
        table = pd.concat(named, names=["experiment", "task", "method", "plane"]).droplevel(-1).reset_index()
        return table.assign(
            **{name: table[name].astype(str).str.lower() for name in table.select_dtypes(bool)}
        )

    return {name: joined(getattr(found, name)) for name in ("regions", "laterality", "correlations")}


def explain(
    folds: Sequence[FoldMaps], grid: Grid, atlas: Atlas, beats_chance: bool, flipped: bool
) -> Explanation:
    found, planes = Explanation(), [FUSED, *folds[0]["planes"].tolist()]
    for method in METHODS:
        if not (own := [fold for fold in folds if method in fold]):
            continue
        read = reader(method, atlas, grid, shape := own[0][method].shape[2:])
        if read.regions.empty:
            raise InputError("No region of the atlas lies within the volumes. Give an atlas in MNI space.")
        maps, scores = _pooled(own, method, read)
        for plane, heat, one in zip(planes, maps, scores, strict=True):
            key, ranks = (method, plane), ranking(one, beats_chance)
            found.maps[key] = Volume(heat, METHODS[method].cells(grid, shape).affine)
            first, last = read.regions[["region_id", "region"]], read.regions[["resolved", "x", "y", "z"]]
            table = pd.concat([first, ranks, last], axis=1)
            table.insert(4, "default", key == (DEFAULT, FUSED))
            found.regions[key] = table.assign(outside=round(read.outside(heat), 3)).sort_values("rank")
            if plane == FUSED:
                sided = ranks["claimed"].to_numpy() & (not flipped)
                found.laterality[key] = laterality(one, list(table["region"]), sided)
            if method == PAPERS:
                found.correlations[key] = _correlations(one.patients, found.regions[key].head(TOP))
    return found


def _pooled(folds: Sequence[FoldMaps], method: str, read: Reader) -> tuple[Array, list[Scores]]:
    """The group map and the scores, fused and then for each plane. Each person counts once."""
    persons, patient = (np.concatenate([fold[name] for fold in folds]) for name in ("persons", "patient"))
    share = pd.Series(1 / pd.Series(persons).map(pd.Series(persons).value_counts()))
    weights = (
        np.where(patient, 1, -METHODS[method].contrast) * share / share.groupby(patient).transform("sum")
    )
    total, scores, by_fold, start = np.zeros((), np.float32), [], [], 0
    for fold in folds:
        maps = fold[method]
        for weight, one in zip(weights[start : start + len(maps)], maps, strict=True):
            total = total + np.float32(weight) * one
        scores.append(_with_fused(read.scores(maps), axis=1))
        by_fold.append(METHODS[method].group(scores[-1], fold["patient"]))
        start += len(maps)

    def by_person(rows: Array, chosen: Array) -> Array:
        return pd.DataFrame(rows[chosen]).groupby(persons[chosen]).mean().to_numpy()

    each = [
        Scores(by_person(rows, patient), by_person(rows, ~patient & METHODS[method].contrast), own)
        for rows, own in zip(np.concatenate(scores).swapaxes(0, 1), np.swapaxes(by_fold, 0, 1), strict=True)
    ]
    return _with_fused(total, axis=0) / (np.abs(total.sum(0)).max() or 1), each


def _with_fused(planes: Array, axis: int) -> Array:
    return np.concatenate([planes.sum(axis, keepdims=True), planes], axis)


def _correlations(patients: Array, top: pd.DataFrame) -> pd.DataFrame:
    matrix = pd.DataFrame(patients[:, top.index], columns=top["region"]).corr().round(3)
    return matrix.rename_axis(columns="other").melt(value_name="r", ignore_index=False).reset_index()
