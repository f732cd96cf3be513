"""ADNI's tables: DXSUM in both forms, ADNIMERGE, PTDEMOG, MMSE, and the lists of images."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from neurokan.cohort.cells import birth_month, is_missing, number, read_dates, whole_number
from neurokan.cohort.clinical.chart import Chart, Charts, state_named
from neurokan.cohort.labels import Exam, State
from neurokan.cohort.names import adni_id, rid_key, visit_key
from neurokan.cohort.table import Kind, Row, Table
from neurokan.cohort.tasks import label_key

_IDS = ("rid", "ptid")
_DATES = ("examdate", "visdate")
_PLAIN_CODES = {1: State.CN, 2: State.MCI, 3: State.dementia}
# DXCHANGE: 1 to 3 are stable, 4 to 6 conversions and 7 to 9 reversions. This is the state after each.
_CHANGE_CODES = {code: State(state) for code, state in enumerate((1, 2, 3, 2, 3, 3, 1, 2, 1), 1)}
_CODES = {"diagnosis": _PLAIN_CODES, "dxcurren": _PLAIN_CODES, "dxchange": _CHANGE_CODES, "dx": _PLAIN_CODES}
_SEXES = {"1": "M", "2": "F", "male": "M", "female": "F", "m": "M", "f": "F"}
_SAME_VISIT_DAYS = 90
_USED = {
    *_IDS, *_DATES, *_CODES, "phase", "colprot", "viscode", "viscode2", "dxddue", "dxothdem", "dxad", "dxbl",
    "ptgender", "pteducat", "ptdob", "ptdobmm", "ptdobyy", "age", "examdatebl", "apoe4", "mmscore", "mmse",
}  # fmt: skip

DXSUM = Kind("DXSUM", [_IDS, _DATES, ("diagnosis", "dxcurren", "dxchange")], _USED, numbered=True)
ADNIMERGE = Kind("ADNIMERGE", [_IDS, _DATES, ["dx"]], _USED, numbered=True)
PTDEMOG = Kind("PTDEMOG", [_IDS, ["ptgender"]], _USED, numbered=True)
MMSE = Kind("MMSE", [_IDS, _DATES, ["mmscore"]], _USED, numbered=True)
PEOPLE_KINDS = (DXSUM, PTDEMOG, MMSE, ADNIMERGE)  # where they disagree, the earlier one wins
_IMAGE_IDS, _IMAGE_DATES = ("imagedataid", "imageid"), ("acqdate", "imagedate")
IMAGE_LIST = Kind(
    "a list of images",
    [_IMAGE_IDS, _IMAGE_DATES],
    {*_IMAGE_IDS, *_IMAGE_DATES, "sex", "age", "magneticfieldstrength"},
    numbered=True,
)


@dataclass(frozen=True)
class ListedImage:
    day: date | None
    covariates: dict[str, str]


def read_adni(tables: Sequence[Table], charts: Charts) -> None:
    dated = [(table, read_dates(table, table.first_of(*_DATES))) for table in tables]
    # Of two exports of one table, the one that reaches further is the newer.
    dated.sort(key=lambda pair: max(pair[1].values(), default=date.min), reverse=True)
    for table, days in sorted(dated, key=lambda pair: PEOPLE_KINDS.index(pair[0].kind)):
        baselines = read_dates(table, "examdatebl")
        for chart, lines in _by_person(table, charts):
            lines.sort(key=lambda line: (days.get(line, date.max), *table.rows[line].values()))
            for line in lines:
                _add_covariates(chart, table.rows[line], days.get(line), baselines.get(line))
            if table.kind in (DXSUM, ADNIMERGE):
                _add_exams(chart, table, {line: days.get(line) for line in lines})


def read_image_list(table: Table) -> dict[str, ListedImage]:
    """By image id. Its `Group` is the group at entry, not the diagnosis at the scan, and is never read."""
    days = read_dates(table, table.first_of(*_IMAGE_DATES), usual_order="mdy")
    listed = {}
    for line, row in table.rows.items():
        image_id = whole_number(row[table.first_of(*_IMAGE_IDS)].upper().removeprefix("I"))
        covariates = {
            "sex": _sex(row.get("sex", "")),
            "age": _shown(row.get("age", "")),
            "field_strength": row.get("magneticfieldstrength", ""),
        }
        listed[f"I{image_id}"] = ListedImage(days.get(line), covariates)
    return listed


def _by_person(table: Table, charts: Charts) -> Iterator[tuple[Chart, list[int]]]:
    lines = defaultdict(list)
    for line, row in table.rows.items():
        named = adni_id(row.get("ptid", ""))
        rid = named[1] if named else whole_number(row.get("rid", ""))
        if not rid:
            table.refuse(line, "neither PTID nor RID names a person. Correct the row, or remove it.")
        lines[rid_key(rid)].append(line)
        if named:
            charts[rid_key(rid)].subject = f"{named[0]}_S_{rid:04d}"
    return ((charts[key], own) for key, own in lines.items())


def _add_exams(chart: Chart, table: Table, days: dict[int, date | None]) -> None:
    earlier = list(chart.exams)
    # A baseline's date replaces that of the screening, which shares its key.
    chart.visits = {_visit(table.rows[line]): day for line, day in days.items() if day} | chart.visits
    chart.visits.pop("", None)
    for line, day in days.items():
        row = table.rows[line]
        if not (state := _state(table, line)):
            continue
        if not (day := day or chart.day_of(_visit(row))):
            chart.undated.add(state)
        elif all(abs((exam.date - day).days) > _SAME_VISIT_DAYS for exam in earlier):
            phase = row.get("phase") or row.get("colprot", "")
            chart.exams.append(Exam(day, state, state == State.dementia and _other_cause(row), phase.upper()))


def _visit(row: Row) -> str:
    codes = (row.get(column, "") for column in ("viscode2", "viscode"))
    return visit_key(next((code for code in codes if not is_missing(code)), ""))


def _state(table: Table, line: int) -> State | None:
    row = table.rows[line]
    for column, codes in _CODES.items():
        if not is_missing(cell := row.get(column, "")):
            return (
                codes.get(whole_number(cell) or 0)
                or state_named(cell)
                or table.refuse(
                    line,
                    f"{table.headings[column]} {cell!r} is none of ADNI's diagnoses. Correct or empty it.",
                )
            )
    return state_named(row.get("dxbl", "")) if _visit(row) == "m0" else None


def _other_cause(row: Row) -> bool:
    """ADNI1 has two flags, and later phases one code. R's exports spell them out."""

    def flagged(column: str) -> bool:
        return number(row.get(column, "")) == 1 or row.get(column, "").lower() == "yes"

    cause = row.get("dxddue", "")
    return number(cause) == 2 or "other" in cause.lower() or (flagged("dxothdem") and not flagged("dxad"))


def _add_covariates(chart: Chart, row: Row, day: date | None, baseline: date | None) -> None:
    facts = {
        "sex": _sex(row.get("ptgender", "")),
        "education": _shown(row.get("pteducat", "")),
        "apoe4": _shown(row.get("apoe4", "")),
    }
    chart.facts = {name: value for name, value in facts.items() if value} | chart.facts
    if day and (score := _shown(row.get("mmscore") or row.get("mmse", ""))):
        chart.measures["mmse"].setdefault(day, score)
    chart.born = chart.born or _born(row, baseline or (day if _visit(row) == "m0" else None))


def _born(row: Row, baseline: date | None) -> date | None:
    if not is_missing(row.get("ptdob", "")) and (born := birth_month(row["ptdob"])):
        return born
    if year := re.search(r"19\d\d", re.sub(r"[\s,.]", "", row.get("ptdobyy", ""))):
        return birth_month(f"{whole_number(row.get('ptdobmm', '')) or 7}/{year[0]}")
    age = number(row.get("age", ""))  # ADNIMERGE gives the age at baseline on every row
    return baseline - timedelta(round(age * 365.25)) if baseline and age and 0 < age < 130 else None


def _sex(cell: str) -> str:
    return _SEXES.get(_shown(cell) or label_key(cell), "")


def _shown(cell: str) -> str:
    value = number(cell) if cell else None
    return "" if value is None else f"{value:g}"
