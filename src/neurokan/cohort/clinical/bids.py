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

_MEASURES = {"age": "age", "mms": "mmse", "mmse": "mmse"}
_DATES = ("acqtime", "examinationdate")
_PARTICIPANTS = Kind("participant_id", [["participantid"]], may_be_empty=True)
_SESSIONS = Kind(
    "session_id", [["sessionid"]], {"sessionid", "diagnosis", *_DATES, *_MEASURES}, may_be_empty=True
)


def read_bids(files: Sequence[File], charts: Charts, with_labels: bool) -> None:
    """A person's label comes from the first of: `label`, their sessions, another column, the screening."""
    participants = [_read(file, _PARTICIPANTS) for file in files if file.name == "participants.tsv"]
    labelled = any(table.first_of("label") for table in participants)
    for file in files:
        if subject := file.name.endswith("_sessions.tsv") and file.name.removesuffix("_sessions.tsv"):
            chart = charts[person_key(subject)]
            chart.subject = chart.subject or subject
            _add_sessions(chart, _read(file, _SESSIONS), with_labels and not labelled)
    for table in participants:
        in_sessions = {
            key: list(chart.labels) for key, chart in charts.items() if chart.labels or chart.exams
        }
        read_own(table, charts, table.first_of(*LABEL_COLUMNS) if with_labels else "")
        for row in table.rows.values():
            chart = charts[key := person_key(row["participantid"])]
            chart.labels = in_sessions.get(key, chart.labels)
            if key.startswith("OAS1") and "education_level" in chart.facts:  # from 1 to 5, not years
                chart.facts["education_code"] = chart.facts.pop("education_level")
            if with_labels and (state := state_named(row.get("diagnosissc", ""))):
                baseline = chart.day_of("m0") or min(chart.visits.values(), default=DAY_ZERO)
                chart.visits = dict.fromkeys(("", "m0"), baseline) | chart.visits
                chart.exams += [Exam(baseline, state)] * all(exam.date > baseline for exam in chart.exams)


def _read(file: File, kind: Kind) -> Table:
    if not (tables := read_tables(file, [kind])):
        raise InputError(f"{file} lacks the column {kind.name}. {describe_unknown(file)}")
    return tables[0]


def _add_sessions(chart: Chart, table: Table, with_labels: bool) -> None:
    visits = {line: visit_key(row["sessionid"]) for line, row in table.rows.items()}
    # Where other tables date a visit, that counts: a shared data set's own dates are often shifted.
    known = {line: day for line, visit in visits.items() if (day := chart.day_of(visit))}
    days = _days(table, visits) | known
    chart.visits |= {visits[line]: day for line, day in days.items()}
    words = {}
    for line, row in table.rows.items():
        values = ((name, number(row.get(column, ""))) for column, name in _MEASURES.items())
        chart.visit_facts[visits[line]] |= {name: f"{value:g}" for name, value in values if value is not None}
        if with_labels and not is_missing(row.get("diagnosis", "")):
            words[line] = row["diagnosis"]
    exams = [
        Exam(days[line], state) for line in words if line in days and (state := state_named(words[line]))
    ]
    if len(exams) == len(words):
        chart.exams += exams
    else:  # other names, or no times: plain labels, which must agree
        chart.labels += [(visits[line], word) for line, word in words.items()]


def _days(table: Table, visits: dict[int, str]) -> dict[int, date]:
    """The sessions' dates; for one without, the month in its name."""
    days = read_dates(table, table.first_of(*_DATES))
    dated = Chart(visits={visits[line]: day for line, day in days.items()})
    for line, visit in visits.items():
        if line not in days and (months := months_in(visit)) is not None:
            days[line] = dated.day_of(visit) or DAY_ZERO + relativedelta(months=months)
    return days
