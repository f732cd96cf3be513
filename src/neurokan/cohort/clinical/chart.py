"""One person's entries from every table."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date

from dateutil.relativedelta import relativedelta

from neurokan.cohort.labels import Exam, State
from neurokan.cohort.names import months_in
from neurokan.cohort.tasks import label_key

DAY_ZERO = date(2000, 1, 1)
"""Stands for the first visit, where a table gives only the time since then."""

_STATES = {
    **dict.fromkeys(("cn", "nl", "smc"), State.CN),
    **dict.fromkeys(("mci", "emci", "lmci"), State.MCI),
    **dict.fromkeys(("ad", "dementia"), State.dementia),
}


def state_named(word: str) -> State | None:
    """Old copies of ADNIMERGE write a change, such as `MCI to Dementia`."""
    return _STATES.get(label_key(word.lower().rpartition(" to ")[2]))


@dataclass
class Chart:
    subject: str = ""
    labels: list[tuple[str, str]] = field(default_factory=list)
    """As the user gave them, each after the key of its visit or image, if it names one."""
    exams: list[Exam] = field(default_factory=list)
    undated: set[State] = field(default_factory=set)
    visits: dict[str, date] = field(default_factory=dict)
    """By `visit_key`."""
    facts: dict[str, str] = field(default_factory=dict)
    visit_facts: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    measures: dict[str, dict[date, str]] = field(default_factory=lambda: defaultdict(dict))
    born: date | None = None

    def day_of(self, visit: str) -> date | None:
        """A visit's date; for one that is known only by its month, counted from the nearest dated one."""
        if visit in self.visits or (months := months_in(visit)) is None:
            return self.visits.get(visit)
        offsets = [
            (months - at, day) for key, day in self.visits.items() if (at := months_in(key)) is not None
        ]
        offset, day = min(offsets, key=lambda pair: (abs(pair[0]), pair[1]), default=(0, None))
        return day and day + relativedelta(months=offset)

    def covariates(self, visit: str, scan: date | None, max_gap_days: int) -> dict[str, str]:
        """The facts, and the measures that were taken nearest to the scan."""
        found = self.facts | self.visit_facts.get(visit, {})
        for name, values in self.measures.items():
            if scan and (near := [day for day in values if abs((day - scan).days) <= max_gap_days]):
                found[name] = values[min(near, key=lambda day: (abs(day - scan), day))]
        if scan and self.born:
            found["age"] = f"{(scan - self.born).days / 365.25:.1f}"
        return found


Charts = defaultdict[str, Chart]
"""By `person_key`."""
