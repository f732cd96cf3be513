"""The user's own table of labels and covariates."""

from collections.abc import Collection

from neurokan.cohort.clinical.chart import Charts
from neurokan.cohort.names import person_key, visit_key
from neurokan.cohort.table import Kind, Table

SUBJECT_COLUMNS = ("subject", "participantid", "subjectid")
IMAGE_COLUMNS = ("image", "path", "file", "filename", "filepath")
LABEL_COLUMNS = ("label", "diagnosis", "dx", "group")

LABELS = Kind("labels", [["subject"], ["label"]])
# Among many tables these other names would fit too many, so they count only in one that is named alone.
NAMED_LABELS = Kind("labels", [SUBJECT_COLUMNS, LABEL_COLUMNS])


def read_own(table: Table, charts: Charts, label_column: str) -> None:
    subject_column = table.first_of(*SUBJECT_COLUMNS)
    for line, row in table.rows.items():
        subject = subject_in(table, line, subject_column)
        chart = charts[person_key(subject)]
        chart.subject = chart.subject or subject
        visit = visit_key(row.get("session", ""), subject)
        image_id = row.get("imageid") and f"I{row['imageid'].upper().removeprefix('I')}"
        chart.labels.append((image_id or visit, row.get(label_column, "")))
        given = covariates(table, line, but=(subject_column, label_column, "session", "image"))
        chart.facts = given | {name: value for name, value in chart.facts.items() if value}
        if visit:
            chart.visit_facts[visit] |= given


def subject_in(table: Table, line: int, column: str) -> str:
    return table.rows[line][column] or table.refuse(
        line, "the subject is empty. Fill it in, or remove the row."
    )


def covariates(table: Table, line: int, but: Collection[str]) -> dict[str, str]:
    return {table.headings[key]: cell for key, cell in table.rows[line].items() if key not in but}
