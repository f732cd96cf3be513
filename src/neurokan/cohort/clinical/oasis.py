"""The tables of OASIS-1 and OASIS-2. A CDR of 0 is normal, and any more is dementia."""

from datetime import timedelta

from neurokan.cohort.cells import is_missing, number, whole_number
from neurokan.cohort.clinical.chart import DAY_ZERO, Charts
from neurokan.cohort.labels import Exam, State
from neurokan.cohort.names import person_key, visit_key
from neurokan.cohort.table import Kind, Table

OASIS = Kind("OASIS", [("mriid", "id"), ["cdr"], ["mf"]], numbered=True)
_RATINGS = (0, 0.5, 1, 2, 3)


def read_oasis(table: Table, charts: Charts) -> None:
    longitudinal = "mrdelay" in table.headings
    for line, row in table.rows.items():
        scan = row[table.first_of("mriid", "id")]
        key, visit = person_key(scan), visit_key("", scan)
        if not key.startswith("OAS"):
            table.refuse(line, f"{scan!r} is no OASIS id, such as OAS1_0001_MR1. Correct or remove the row.")
        rating = number(row["cdr"])
        if rating not in _RATINGS and not is_missing(row["cdr"]):
            table.refuse(line, f"CDR {row['cdr']!r} is none of 0, 0.5, 1, 2 and 3. Correct or empty it.")
        # OASIS-1 has no follow-up: its second visits, within 90 days, only test reliability.
        if (delay := whole_number(row["mrdelay"]) if longitudinal else 0) is None:
            table.refuse(line, f"MR Delay {row['mrdelay']!r} is no number of days. Correct it.")
        day, chart = DAY_ZERO + timedelta(delay), charts[key]
        chart.subject = key
        chart.visits |= {visit: day, "m0": DAY_ZERO} | ({} if longitudinal else {"": day, "mr2": day})
        chart.facts.setdefault("sex", row["mf"].upper())
        if rating is not None:
            chart.exams.append(Exam(day, State.dementia if rating else State.CN))
        # OASIS-1 gives education as a level from 1 to 5, not in years.
        names = {"age": "age", "educ": "education" if longitudinal else "education_code"}
        for column, name in (names | {"mmse": "mmse", "cdr": "cdr"}).items():
            if (value := number(row.get(column, ""))) is not None:
                chart.measures[name].setdefault(day, f"{value:g}")
