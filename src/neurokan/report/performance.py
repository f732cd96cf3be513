"""The report's tables of figures, as text."""

from collections.abc import Mapping

import pandas as pd

from neurokan.report import published
from neurokan.report.study import Result

NAMES = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "f1": "F1",
}
_WITH_INTERVAL = ("auc", "balanced_accuracy")


def shown(row: pd.Series, sign: str = "") -> str:
    """A value and its interval."""
    if pd.isna(row["value"]):
        return "–"
    return "{:{sign}.2f} ({:{sign}.2f} to {:{sign}.2f})".format(*row[["value", "low", "high"]], sign=sign)


def chance(probability: float) -> str:
    """Never a certainty."""
    return "> 0.99" if probability > 0.99 else "< 0.01" if probability < 0.01 else f"{probability:.2f}"


def experiments(result: Result) -> pd.DataFrame:
    table = _by_metric(
        result.all_metrics, "experiment", interval=["auc", "accuracy"][: 1 + result.run.slices]
    )
    auc = result.differences[result.differences["metric"] == "auc"].set_index("experiment")
    if len(auc):
        table.insert(1, "AUC less the main model's", auc.apply(shown, axis=1, sign="+"))
    if auc["spread"].notna().any():
        table.insert(2, "its SD over seeds", auc["spread"].map("{:.3f}".format))
    return table.fillna("")


def subgroups(result: Result) -> dict[str, pd.DataFrame]:
    tables = {}
    for by, part in result.breakdowns.groupby("by", sort=False):
        tables[str(by)] = table = _by_metric(part, "group", interval=_WITH_INTERVAL)
        table.insert(0, "Subjects", part.groupby("group")["subjects"].first())
    return tables


def beside_table_2(result: Result) -> pd.DataFrame | None:
    if (
        not (rows := published.COMPARISON.get(result.run.task))
        or len(result.run.classes) > 2
        or result.run.slices
    ):
        return None
    subjects = " / ".join(map(str, result.class_sizes.values()))
    own = (subjects, *(result.metrics[metric].value for metric in published.METRICS[:4]))
    named = {"This study": own} | {f"{name}, published": row for name, row in rows.items()}
    return _plain(named, ["Subjects", *map(NAMES.__getitem__, published.METRICS[:4])])


def beside_table_3(result: Result) -> pd.DataFrame | None:
    if not (rows := published.ABLATION.get(result.run.task)) or len(result.run.classes) > 2:
        return None
    own = result.all_metrics.pivot(index="experiment", columns="metric", values="value")
    return _beside(own[list(published.METRICS)], rows)


def beside_karnets_table_2(result: Result) -> pd.DataFrame:
    """Accuracy and F1 by slice."""
    own = result.all_metrics.pivot(index="experiment", columns="metric", values="value")
    return _beside(own[["accuracy", "f1"]], published.KARNET)


def _beside(own: pd.DataFrame, rows: Mapping[str, tuple[float, ...]]) -> pd.DataFrame:
    named: dict[str, tuple[object, ...]] = {}
    for name, row in rows.items():
        if name in own.index:
            named[f"{name}, this study"] = tuple(own.loc[name])
        named[f"{name}, published"] = row
    return _plain(named, [NAMES[metric] for metric in own])


def _plain(rows: dict[str, tuple[object, ...]], columns: list[str]) -> pd.DataFrame:
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    return table.map(lambda cell: cell if isinstance(cell, str) else f"{cell:.3f}")


def _by_metric(figures: pd.DataFrame, index: str, interval: tuple[str, ...] | list[str]) -> pd.DataFrame:
    rows: dict[str, dict[str, str]] = {}
    for _, row in figures.iterrows():
        text = shown(row) if row["metric"] in interval else shown(row).partition(" ")[0]
        rows.setdefault(row[index], {})[NAMES[row["metric"]]] = text
    return pd.DataFrame.from_dict(rows, orient="index")
