"""CN, AD, sMCI or pMCI, from the whole history of a person's diagnoses."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from itertools import groupby, pairwise

from dateutil.relativedelta import relativedelta

from neurokan.config.settings import Cohort


class State(IntEnum):
    CN = 1
    MCI = 2
    dementia = 3


@dataclass(frozen=True, order=True)
class Exam:
    date: date
    state: State
    other_cause: bool = False
    """The dementia was put down to something other than Alzheimer's disease."""
    phase: str = ""


class LeftOut(Exception):
    """One person is not in the cohort. `reason` is shared by all like them, and `detail` is their own."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.reason, self.detail = reason, detail


def exam_at(scan: date, exams: Sequence[Exam], rules: Cohort) -> Exam | None:
    """The nearest exam, if it is near enough; of two as near, the earlier."""
    near = [exam for exam in exams if abs((exam.date - scan).days) <= rules.max_gap_days]
    return min(near, key=lambda exam: (abs(exam.date - scan), exam), default=None)


def label_of(scan: date, exams: Sequence[Exam], rules: Cohort) -> str:
    """The label for a scan of that date. Raises `LeftOut` if the history gives none."""
    exams = sorted(exams)
    story = _story(scan, exams)
    if not (now := exam_at(scan, exams, rules)):
        raise LeftOut(f"no diagnosis within {rules.max_gap_days} days of a scan", story)
    if any(first.date == second.date and first.state != second.state for first, second in pairwise(exams)):
        raise LeftOut("two different diagnoses on one day", story)
    if not rules.keep_reverters and any(second.state < first.state for first, second in pairwise(exams)):
        raise LeftOut("the diagnosis reverted", story)

    since = [exam for exam in exams if exam.date >= now.date]
    not_alzheimers = LeftOut("dementia not due to Alzheimer's disease", story)
    if now.state != State.MCI:
        if any(exam.state != now.state for exam in since):
            raise LeftOut(f"{now.state.name} at the scan, but not at every later visit", story)
        if any(exam.other_cause for exam in since):
            raise not_alzheimers
        return "CN" if now.state == State.CN else "AD"

    earliest, latest = (
        scan + relativedelta(months=rules.horizon_months + sign * rules.tolerance_months) for sign in (-1, 1)
    )
    conversions = [exam for exam in since if exam.state == State.dementia and exam.date <= latest]
    if conversions and not any(exam.other_cause for exam in conversions):
        return "pMCI"
    if rules.other_mci == "stable":
        return "sMCI"
    if conversions:
        raise not_alzheimers
    if any(exam.state == State.MCI and exam.date >= earliest for exam in since):
        return "sMCI"
    if since[-1].date >= earliest:
        raise LeftOut(f"MCI, with no visit that tells the state at {rules.horizon_months} months", story)
    raise LeftOut("MCI, with follow-up too short to tell", story)


def _story(scan: date, exams: Sequence[Exam]) -> str:
    """Such as `months from the scan: MCI 0 to 24, dementia 48`."""
    spans = []
    for state, run in groupby(exams, lambda exam: exam.state):
        months = [str(round((exam.date - scan).days * 12 / 365.25)) for exam in run]
        spans.append(f"{state.name} {' to '.join(dict.fromkeys([months[0], months[-1]]))}")
    return f"months from the scan: {', '.join(spans)}"
