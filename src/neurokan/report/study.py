"""Everything that a finished study wrote, read for the report."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from neurokan.cohort.index import CohortIndex, read_index
from neurokan.config.settings import Settings
from neurokan.evaluation.metrics import Estimate, confusion, targets_and_probabilities
from neurokan.files import read_json
from neurokan.preprocess.usable import SCORES
from neurokan.report.cohort import usable_people
from neurokan.space.volume import Array, Volume, load_volume
from neurokan.tables import read_tsv
from neurokan.training.runs import Run


@dataclass(frozen=True)
class Result:
    """One experiment on one task."""

    run: Run
    metrics: dict[str, Estimate]
    targets: Array
    probabilities: Array
    histories: list[pd.DataFrame]
    regions: pd.DataFrame
    saliency: Volume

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
        return self.regions[self.regions["default"] == "true"]


@dataclass(frozen=True)
class Study:
    settings: Settings
    scans: pd.DataFrame
    excluded: pd.DataFrame
    qc: pd.DataFrame
    derivatives: Path
    index: CohortIndex
    splits: pd.DataFrame
    results: list[Result]
    devices: list[str]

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


def read_study(runs: list[Run], settings: Settings, **files: Path) -> Study:
    splits, regions = read_tsv(files["splits"]), read_tsv(files["regions"], ["score", "rank", "region_id"])
    metrics = read_tsv(files["metrics"], Estimate._fields)

    def read_result(run: Run) -> Result:
        def own(table: pd.DataFrame) -> pd.DataFrame:
            return table[(table["experiment"] == run.experiment) & (table["task"] == run.task)]

        return Result(
            run,
            {row.metric: Estimate(row.value, row.low, row.high) for row in own(metrics).itertuples()},
            *targets_and_probabilities(run, splits),
            [read_tsv(fold.history, ["epoch", "train_loss", "validation_loss"]) for fold in run.folds],
            own(regions),
            load_volume(run.saliency_map),
        )

    return Study(
        settings=settings,
        scans=read_tsv(files["scans"]),
        excluded=read_tsv(files["excluded"]),
        qc=read_tsv(files["qc"], SCORES),
        derivatives=files["qc"].parent,
        index=read_index(files["index_file"]),
        splits=splits,
        results=[read_result(run) for run in runs],
        devices=sorted({read_json(fold.about)["device"] for run in runs for fold in run.folds}),
    )
