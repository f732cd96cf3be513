"""A BIDS data set's participants.tsv and sessions tables, also as Clinica writes them."""

from collections.abc import Sequence
from datetime import date

from dateutil.relativedelta import relativedelta

from neurokan.cohort.cells import is_missing, number, read_dates
from neurokan.cohort.clinical.chart import DAY_ZERO, Chart, Charts, state_named
from neurokan.cohort.clinical.own import LABEL_COLUMNS, read_own
from neurokan.cohort.labels import Exam
from neurokan.cohort.listing import File
from neurokan.cohort.names import months_in, person_key, visit_key
from neurokan.cohort.table import Kind, Table, describe_unknown, read_tables
from neurokan.errors import InputError

_PARTICIPANTS = Kind("participants", [["participantid"]])
_MEASURES = {"age": "age", "mms": "mmse", "mmse": "mmse"}
_DATES = ("acqtime", "examinationdate")
_SESSIONS = Kind("sessions", [["sessionid"]], {"sessionid", *LABEL_COLUMNS, *_DATES, *_MEASURES})


def read_bids(files: Sequence[File], charts: Charts, with_labels: bool) -> None:
    """Labels come from the first of: a `label` column, the sessions, another column, the screening."""
    sessions = {
        file.name.removesuffix("_sessions.tsv"): _read(file, _SESSIONS)
        for file in files
        if file.name != "participants.tsv"
    }
    participants = [_read(file, _PARTICIPANTS) for file in files if file.name == "participants.tsv"]
    in_sessions = with_labels and not any(table.first_of("label") for table in participants)
    in_sessions &= any(_diagnoses(table) for table in sessions.values())
    for subject, table in sessions.items():
        chart = charts[person_key(subject)]
        chart.subject = chart.subject or subject
        _add_sessions(chart, table, in_sessions)
    for table in participants:
        column = table.first_of(*LABEL_COLUMNS) if with_labels and not in_sessions else ""
        read_own(table, charts, column)
        if with_labels and not in_sessions and not column:
            for row in table.rows.values():
                if state := state_named(row.get("diagnosissc", "")):
                    chart = charts[person_key(row["participantid"])]
                    chart.exams.append(Exam(chart.day_of("m0") or DAY_ZERO, state))
                    chart.visits = dict.fromkeys(("", "m0"), chart.exams[-1].date) | chart.visits


def _read(file: File, kind: Kind) -> Table:
    if not (tables := read_tables(file, [kind])):
        first_column = "participant_id" if kind is _PARTICIPANTS else "session_id"
        raise InputError(f"{file} lacks the column {first_column}. {describe_unknown(file)}")
    return tables[0]


def _diagnoses(table: Table) -> dict[int, str]:
    column = table.first_of(*LABEL_COLUMNS)
    return {line: row[column] for line, row in table.rows.items() if not is_missing(row.get(column, ""))}


def _add_sessions(chart: Chart, table: Table, with_labels: bool) -> None:
    visits = {line: visit_key(row["sessionid"]) for line, row in table.rows.items()}
    # Where other tables give the diagnoses, their dates count: a shared data set's own are often shifted.
    if chart.visits:
        days = {line: day for line, visit in visits.items() if (day := chart.day_of(visit))}
    else:
        days = _days(table, visits)
        chart.visits = {visits[line]: day for line, day in days.items()}
    for line, day in days.items():
        for column, name in _MEASURES.items():
            if (value := number(table.rows[line].get(column, ""))) is not None:
                chart.measures[name].setdefault(day, f"{value:g}")
    words = _diagnoses(table) if with_labels else {}
    exams = [
        Exam(days[line], state) for line in words if line in days and (state := state_named(words[line]))
    ]
    if len(exams) == len(words):
        chart.exams += exams
    else:  # other names, or no times: plain labels, which must agree
        chart.labels += words.values()


def _days(table: Table, visits: dict[int, str]) -> dict[int, date]:
    """The sessions' dates; for one without, the month in its name."""
    days = read_dates(table, table.first_of(*_DATES))
    dated = Chart(visits={visits[line]: day for line, day in days.items()})
    for line, visit in visits.items():
        if line not in days and (months := months_in(visit)) is not None:
            days[line] = dated.day_of(visit) or DAY_ZERO + relativedelta(months=months)
    return days
