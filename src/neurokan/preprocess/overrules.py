"""The user's own verdicts on scans, which beat those of QC."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from neurokan.cohort.cells import read_dates
from neurokan.cohort.listing import File
from neurokan.cohort.names import name_key
from neurokan.cohort.table import Kind, Table, require_tables
from neurokan.cohort.tasks import label_key

_VERDICTS = Kind(
    "verdicts", [["subject"], ["status"]], {"subject", "session", "image", "status"}, may_be_empty=True
)
_PASSES = dict.fromkeys(("ok", "pass", "passed"), True) | dict.fromkeys(("failed", "fail"), False)


def read_overrules(path: Path, scans: pd.DataFrame) -> dict[str, bool]:
    """Whether each scan that the table names is to pass, by the index of `scans`."""
    table = require_tables(File(path.parent, path.name), _VERDICTS, "the columns subject and status")[0]
    keys = scans[["subject", "session", "image"]].map(name_key)
    if keys["session"].str.fullmatch(r"\d{4}-\d\d-\d\d").any():
        _restore_dates(table, set(keys["session"]))
    verdicts: dict[str, bool] = {}
    for line, row in table.rows.items():
        if not row["status"]:
            continue
        if (passes := _PASSES.get(label_key(row["status"]))) is None:
            table.refuse(line, f"the status is {row['status']!r}. Write ok or failed.")
        given = {column: name_key(row[column]) for column in keys if row.get(column) or column == "subject"}
        named = keys.index[(keys[list(given)] == pd.Series(given)).all(axis=1)]
        if named.empty:
            table.refuse(
                line, f"no scan of the cohort is {' '.join(given.values())!r}. Correct or remove the row."
            )
        if any(verdicts.setdefault(name, passes) != passes for name in named):
            table.refuse(line, "an earlier row gives this scan the other status. Remove one.")
    return verdicts


def _restore_dates(table: Table, sessions: set[str]) -> None:
    """ADNI's sessions are dates, which a spreadsheet saves in its own way."""
    others = {
        line: row for line, row in table.rows.items() if name_key(row.get("session", "")) not in sessions
    }
    for line, day in read_dates(replace(table, rows=others), "session").items():
        table.rows[line]["session"] = str(day)
