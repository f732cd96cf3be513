"""Choose the model of another task that a fold starts from."""

import numpy as np
import pandas as pd

from neurokan.tables import read_tsv
from neurokan.training.runs import Fold


def best_source(fold: Fold, sources: list[Fold], splits: pd.DataFrame) -> Fold | None:
    """The source with the least loss on subjects that it did not train on, none of whom is in this task.

    If the two tasks share a person there is none: the source may have trained on one whom this task tests.
    """
    if not sources:
        return None
    persons = splits.groupby("task")["person"].agg(set)
    if persons[fold.task] & persons[sources[0].task]:
        return None
    same_repeat = [source for source in sources if source.repeat(splits) == fold.repeat(splits)]
    return min(same_repeat or sources, key=lambda source: _held_out_loss(source, splits))


def _held_out_loss(source: Fold, splits: pd.DataFrame) -> float:
    """On its validation subjects; where the protocol has none, on its own test subjects."""
    history = read_tsv(source.history, ["validation_loss"])
    if np.isfinite(loss := history["validation_loss"][history["chosen"] == "true"].item()):
        return float(loss)
    tested = source.tested(splits)
    right = tested[source.columns].to_numpy()[np.arange(len(tested)), tested["target"]]
    return float(-np.log(right + 1e-12).mean()) if len(right) else np.inf
