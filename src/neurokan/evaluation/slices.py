"""Figures by slice, and the size of the leak where slices of one person were split apart."""

from collections.abc import Sequence

import pandas as pd

from neurokan.evaluation.metrics import mean_estimates, score
from neurokan.evaluation.tables import METRIC_COLUMNS
from neurokan.training.runs import Run, split_unit


def slice_metrics_table(runs: Sequence[Run], splits: pd.DataFrame) -> pd.DataFrame:
    """A person's slices are alike, so the intervals count each person once, unless images were split."""
    rows = []
    for run in (run for run in runs if run.slices):
        repeats = [
            score(
                part["target"].to_numpy(),
                part[run.columns].to_numpy(),
                part[{"subject": "person", "image": "image"}[split_unit(splits)]].nunique(),
            )
            for _, part in run.images_out_of_fold(splits).groupby("repeat")
        ]
        rows += [(run.experiment, run.task, name, *one) for name, one in mean_estimates(repeats).items()]
    return pd.DataFrame(rows, columns=METRIC_COLUMNS).round(4)


def leak(runs: Sequence[Run], task: str, splits: pd.DataFrame) -> str:
    """What must stand beside each figure of this task; nothing if subjects were kept apart."""
    if split_unit(splits) == "subject":
        return ""
    own = splits[splits["task"] == task]
    related = (own["role"] == "train").groupby([own["fold"], own["person"]]).transform("any")
    share = related[own["role"] == "test"].mean()
    text = f"a split by image: {share:.0%} of test images have a relative in training"
    for run in runs:
        if (run.experiment, run.task) == ("nearest", task):
            tested = run.images_out_of_fold(splits)
            accuracy = (tested["predicted"] == tested["class"]).mean()
            text += f", and nearest neighbour on pixels scores {accuracy:.1%}"
    return text


def with_caveats(table: pd.DataFrame, caveat: str, runs: Sequence[Run], splits: pd.DataFrame) -> pd.DataFrame:
    texts = {
        task: " and ".join(filter(None, [caveat, leak(runs, task, splits)])) for task in set(table["task"])
    }
    return table.assign(caveat=table["task"].map(texts)) if any(texts.values()) else table
