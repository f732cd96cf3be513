"""The study's three tables of figures: pooled, by group, and against the main model."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from neurokan.evaluation.differences import paired_differences
from neurokan.evaluation.metrics import Estimate, mean_estimates, score
from neurokan.training.runs import Run, main_runs

_AGE_BANDS = {"under 60": 60, "60 to 69": 70, "70 to 79": 80, "80 and over": np.inf}
_FIGURES = ["metric", *Estimate._fields]
METRIC_COLUMNS = ["experiment", "task", *_FIGURES]
BREAKDOWN_COLUMNS = ["experiment", "task", "by", "group", "subjects", *_FIGURES]


def metrics_table(runs: Sequence[Run], splits: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (run.experiment, run.task, metric, *estimate)
        for run in runs
        for metric, estimate in _scored(run, run.out_of_fold(splits)).items()
    ]
    return pd.DataFrame(rows, columns=METRIC_COLUMNS).round(4)


def breakdowns_table(runs: Sequence[Run], splits: pd.DataFrame, covariates: pd.DataFrame) -> pd.DataFrame:
    """A figure that a group cannot give, for want of a class, is empty."""
    rows = [
        (run.experiment, run.task, by, group, part["person"].nunique(), metric, *estimate)
        for run in runs
        for by, group, part in _groups(run, splits, covariates)
        for metric, estimate in _scored(run, part).items()
    ]
    return pd.DataFrame(rows, columns=BREAKDOWN_COLUMNS).round(4)


def differences_table(runs: Sequence[Run], splits: pd.DataFrame) -> pd.DataFrame:
    """Each experiment less the main model. `spread` is the difference's SD over repeats."""
    mains = {task: run.out_of_fold(splits) for task, run in main_runs(runs).items()}
    rows = []
    for run in (run for run in runs if run not in main_runs(runs).values()):
        tables = run.out_of_fold(splits), mains[run.task]
        own, main = ([part for _, part in table.groupby("repeat")] for table in tables)
        same_subjects = all(
            np.array_equal(part[["person", "target"]], own[0][["person", "target"]]) for part in own
        )
        # Where the repeats test different subjects, each is compared alone.
        groups = [range(len(own))] if same_subjects else [range(at, at + 1) for at in range(len(own))]
        found = [
            paired_differences(
                own[group[0]]["target"].to_numpy(),
                *([parts[at][run.columns].to_numpy() for at in group] for parts in (own, main)),
            )
            for group in groups
        ]
        scores = [
            (_scored(run, first), _scored(run, second)) for first, second in zip(own, main, strict=True)
        ]
        for metric, estimate in mean_estimates(found).items():
            spread = pd.Series([first[metric].value - second[metric].value for first, second in scores]).std()
            rows.append((run.experiment, run.task, metric, *estimate, spread))
    return pd.DataFrame(rows, columns=[*METRIC_COLUMNS, "spread"]).round(4)


def _scored(run: Run, tested: pd.DataFrame) -> dict[str, Estimate]:
    """The mean over repeats. Averaging their predictions instead would score an ensemble."""
    parts = (part for _, part in tested.groupby("repeat"))
    return mean_estimates([score(part["target"].to_numpy(), part[run.columns].to_numpy()) for part in parts])


def _groups(
    run: Run, splits: pd.DataFrame, covariates: pd.DataFrame
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for fold in run.folds:
        if len(part := run.model_copy(update={"folds": [fold]}).out_of_fold(splits)):
            yield "fold", str(fold.number), part
    tested = run.out_of_fold(splits).join(covariates, on="subject")
    if "age" in tested:
        if 0 < (tested["age"] >= 60).mean() < 1:
            yield "age", "60 and over", tested[tested["age"] >= 60]
        tested["age"] = pd.cut(tested["age"], [0, *_AGE_BANDS.values()], right=False, labels=list(_AGE_BANDS))
    for by in ("repeat", "sex", "age", "site"):
        if by in tested and tested[by].nunique() > 1:
            yield from ((by, str(group), part) for group, part in tested.groupby(by, observed=True))
