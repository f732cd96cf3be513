"""The last lines of a run: what it made, ending with the path to open."""

import csv
from collections import Counter
from pathlib import Path
from typing import Any

from planning.records import read_cohort

_AUC = "metrics.tsv", "auc", "AUC {:.2f} ({:.2f} to {:.2f})"
_BY_SLICE = "slice_metrics.tsv", "accuracy", "accuracy by slice {:.3f} ({:.3f} to {:.3f})"


def outcome(targets: set[str], predicting: bool) -> str:
    if "cohort" in targets:
        return f"{cohort_summary()}\n{Path('cohort/scans.tsv').absolute()}"
    if "preprocess" in targets:
        return _preprocessed()
    return "" if "all" not in targets else _predictions() if predicting else _report()


def _rows(path: str) -> list[dict[str, str]]:
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def _index() -> Any:
    return read_cohort("work/cohort.json")


def _noun() -> str:
    return "slices" if _index()["slices"] else "scans"


def _left_out() -> list[str]:
    reasons = Counter(row["reason"] for row in _rows("cohort/excluded.tsv"))
    return [f"Left out, {reason}: {count}" for reason, count in reasons.most_common()]


def cohort_summary() -> str:
    index, left_out = _index(), len(_rows("cohort/excluded.tsv"))
    subjects = Counter(index["labels"].values())
    scans = index["scans_by_label"]
    uses = Counter(row["use"] for row in _rows("cohort/images.tsv"))
    unknown = uses["unknown series description"]
    lines = [
        index["tables"],
        index["subjects_from"] and f"The subjects of the slices are known from {index['subjects_from']}.",
        f"{subjects.total() + left_out} people: {subjects.total()} in the cohort, {left_out} left out.",
        *(
            f"{label or 'No label'}: {subjects[label]} subjects, {scans[label]} {_noun()}"
            for label in sorted(scans)
        ),
        *_left_out(),
        f"Series of unknown description, not used: {unknown}. See cohort/images.tsv." if unknown else "",
        index["caveat"] and f"Labelled by {index['caveat']}.",
        *index["notes"],
    ]
    return "\n".join(filter(None, lines))


def _qc_line() -> str:
    scans = _rows("preprocessed/qc.tsv")
    return f"{sum(row['status'] == 'ok' for row in scans)} of {len(scans)} {_noun()} passed QC."


def _preprocessed() -> str:
    failed = [f"{row['subject']}: {row['reason']}" for row in _rows("preprocessed/qc.tsv") if row["reason"]]
    return "\n".join([*_left_out(), *failed[:10], _qc_line(), str(Path("preprocessed/qc.tsv").absolute())])


def _predictions() -> str:
    rows = _rows("predictions.tsv")
    lines = [f"{row['image']}: {row['predicted'] or 'refused: ' + row['reason']}" for row in rows[:10]]
    predicted = sum(bool(row["predicted"]) for row in rows)
    count = f"{predicted} of {len(rows)} predicted; for research, not diagnosis."
    return "\n".join(
        [*lines, count, *_index()["notes"], *_figures(*_AUC), str(Path("report.html").absolute())]
    )


def _figures(table: str, metric: str, text: str) -> list[str]:
    synthetic = any(row["synthetic"] == "true" for row in _rows("preprocessed/qc.tsv"))
    return [
        f"{row['task']}, {row['experiment']}: "
        + text.format(*(float(row[key]) for key in ("value", "low", "high")))
        + (", on synthetic scans" if synthetic else "")
        + (f", under {row['caveat']}" if row.get("caveat") else "")
        for row in _rows(table)
        if row["metric"] == metric and row["value"]
    ]


def _report() -> str:
    figures = _figures(*_AUC) + (_figures(*_BY_SLICE) if _index()["slices"] else [])
    return "\n".join([_qc_line(), *figures, str(Path("report.html").absolute())])
