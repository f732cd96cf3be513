"""Score a bundle on the new subjects that have labels, as one fold that tests them all."""

from pathlib import Path

import pandas as pd

from neurokan.evaluation.tables import breakdowns_table, metrics_table
from neurokan.predict.card import Card
from neurokan.report.study import Result
from neurokan.training.runs import Fold, Run
from neurokan.training.splits import persons_of


def score_external(
    card: Card, predictions: pd.DataFrame, qc: pd.DataFrame, covariates: pd.DataFrame, folder: Path
) -> Result | None:
    """Anyone with an image that the model trained on is left out. None if no one remains."""
    person_of = persons_of(qc.assign(source_sha256=qc["source_sha256"].replace("", None).fillna(qc["image"])))
    rows = predictions.assign(person=predictions["subject"].map(person_of))
    seen = (rows["trained_on"] == "true").groupby(rows["person"], dropna=False).transform("any")
    rows = rows[(rows["predicted"] != "") & (rows["class"] != "") & ~seen]
    rows = rows[rows.groupby("person")["class"].transform("nunique") == 1]
    if rows.empty:
        return None
    fold = Fold(task=card.task, classes=card.classes, number=1, folder=folder)
    fold.write_predictions(list(rows["subject"]), rows[fold.columns].to_numpy(), list(rows["image"]))
    splits = (
        rows[["subject", "person", "class"]]
        .drop_duplicates()
        .assign(task=card.task, fold=1, repeat=1, role="test")
    )
    run = Run(experiment=card.network, task=card.task, classes=card.classes, folds=[fold])
    metrics, breakdowns = metrics_table([run], splits), breakdowns_table([run], splits, covariates)
    differences = metrics[:0].assign(spread=[])
    tested = {run.experiment: run.out_of_fold(splits)}
    return Result(run, metrics, differences, breakdowns[breakdowns["by"] != "fold"], tested, [], [])
