"""Everything that a finished study wrote, read for the report."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from neurokan.cohort.index import DescribedIndex
from neurokan.config.experiments import BASELINES, KARNET, MPF_KANSC
from neurokan.config.settings import Settings
from neurokan.evaluation.metrics import Estimate, confusion
from neurokan.evaluation.slices import leak
from neurokan.files import read_json
from neurokan.preprocess.usable import SCORES
from neurokan.report.cohort import usable_people
from neurokan.space.atlas import Atlas
from neurokan.space.volume import Array, Volume, load_volume
from neurokan.tables import read_tsv
from neurokan.training.runs import Run, main_runs

_EXPLANATION = {
    "regions": ["score", "rank", "region_id", "outside", "x", "y", "z"],
    "laterality": ["index", "low", "high", "p"],
    "correlations": ["r"],
}


@dataclass(frozen=True)
class Result:
    """The main model on one task, with the other experiments beside it."""

    run: Run
    all_metrics: pd.DataFrame
    differences: pd.DataFrame
    breakdowns: pd.DataFrame
    predictions: dict[str, pd.DataFrame]
    """Of the first repeat, by experiment."""
    started_from: list[str]
    histories: list[pd.DataFrame]
    leak: str = ""
    explanation: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """For MPF-KANSC: `regions`, `laterality` and `correlations`."""
    prefix: str = ""
    """Of the files of its figures and tables."""
    by_slice: "Result | None" = None
    """KARNet on this task, with slices in place of subjects."""

    @property
    def name(self) -> str:
        return {MPF_KANSC: "MPF-KANSC", KARNET: "KARNet"}[self.run.experiment]

    @property
    def mark(self) -> str:
        return self.leak and f"leaky, from {self.leak}"

    @cached_property
    def saliency(self) -> Volume:
        return load_volume(self.run.saliency_map)

    @property
    def metrics(self) -> dict[str, Estimate]:
        own = self.all_metrics[self.all_metrics["experiment"] == self.run.experiment]
        return {row.metric: Estimate(row.value, row.low, row.high) for row in own.itertuples()}

    @property
    def baselines(self) -> list[str]:
        return [name for name in BASELINES if name in self.predictions]

    @property
    def targets(self) -> Array:
        return self.predictions[self.run.experiment]["target"].to_numpy()

    @property
    def probabilities(self) -> Array:
        return self.predictions[self.run.experiment][self.run.columns].to_numpy()

    @property
    def confusion(self) -> Array:
        return confusion(self.targets, self.probabilities)

    @property
    def class_sizes(self) -> dict[str, int]:
        return dict(zip(self.run.classes, map(int, self.confusion.sum(1)), strict=True))

    @property
    def beats_chance(self) -> bool:
        return self.metrics["auc"].low > 0.5

    @property
    def leading_regions(self) -> pd.DataFrame:
        return self.explanation["regions"].query("default == 'true'")


@dataclass(frozen=True)
class Study:
    settings: Settings
    scans: pd.DataFrame
    excluded: pd.DataFrame
    qc: pd.DataFrame
    derivatives: Path
    index: DescribedIndex
    splits: pd.DataFrame
    results: list[Result]
    devices: list[str]
    atlas: Atlas

    @property
    def synthetic(self) -> bool:
        return bool((self.qc["synthetic"] == "true").any())

    @property
    def planted(self) -> list[str]:
        """The regions with atrophy, if this study generated its own heads."""
        return self.settings.phantom.regions if self.settings.phantom.subjects_per_class else []

    @cached_property
    def people(self) -> pd.DataFrame:
        return usable_people(self.scans, self.qc)

    @property
    def failed(self) -> pd.DataFrame:
        return self.qc[self.qc["status"] == "failed"]

    @property
    def noted(self) -> pd.DataFrame:
        return self.qc[self.qc["note"] != ""].assign(reason=lambda table: table["note"])

    @property
    def replaced(self) -> pd.DataFrame:
        """Fallbacks that were used, with the reasons but not the paths of what they replace."""
        used = self.qc[(self.qc["status"] == "ok") & (self.qc["passed_over"] != "")]
        return used.assign(reason=used["passed_over"].str.replace(r"[^|:]*/", " ", regex=True))


def read_study(runs: list[Run], settings: Settings, atlas: Atlas, **files: Path) -> Study:
    splits = read_tsv(files["splits"])
    metrics, breakdowns = (read_tsv(files[name], Estimate._fields) for name in ("metrics", "breakdowns"))
    differences = read_tsv(files["differences"], [*Estimate._fields, "spread"])
    explanation = {
        name: read_tsv(files[name], numbers) for name, numbers in _EXPLANATION.items() if name in files
    }

    def read_result(run: Run) -> Result:
        def of_task(table: pd.DataFrame) -> pd.DataFrame:
            return table[table["task"] == run.task]

        beside = {other.experiment: other for other in runs if other.task == run.task}
        starts = (read_json(fold.about)["started_from"] for fold in run.folds)
        result = Result(
            run,
            of_task(metrics),
            of_task(differences),
            of_task(breakdowns[breakdowns["experiment"] == run.experiment]),
            {name: _first_repeat(other.out_of_fold(splits)) for name, other in beside.items()},
            sorted(set(filter(None, starts))),
            _histories(run),
            leak(runs, run.task, splits),
            {name: of_task(table) for name, table in explanation.items()},
            f"{run.task} ",
        )
        if not (karnet := beside.get(KARNET)):
            return result
        by_slice = replace(
            result,
            run=karnet,
            prefix=f"{run.task} slices ",
            all_metrics=of_task(read_tsv(files["slice_metrics"], Estimate._fields)),
            differences=differences[:0],
            predictions={
                name: _first_repeat(other.images_out_of_fold(splits))
                for name, other in beside.items()
                if other.slices
            },
            histories=_histories(karnet),
        )
        return replace(result, by_slice=by_slice)

    mains = main_runs(runs).values()
    return Study(
        settings=settings,
        atlas=atlas,
        scans=read_tsv(files["scans"]),
        excluded=read_tsv(files["excluded"]),
        qc=read_tsv(files["qc"], SCORES),
        derivatives=files["qc"].parent,
        index=DescribedIndex.model_validate_json(files["described"].read_bytes()),
        splits=splits,
        results=[read_result(run) for run in mains],
        devices=sorted(
            {
                "{device}, torch {torch}".format_map(read_json(fold.about))
                for run in mains
                for fold in run.folds
            }
        ),
    )


def _first_repeat(tested: pd.DataFrame) -> pd.DataFrame:
    return tested[tested["repeat"] == tested["repeat"].min()]


def _histories(run: Run) -> list[pd.DataFrame]:
    numbers = ["epoch", "train_loss", "validation_loss", "train_accuracy", "validation_accuracy"]
    return [read_tsv(fold.history, numbers) for fold in run.folds]
