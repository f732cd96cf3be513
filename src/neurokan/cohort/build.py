"""From the user's images and tables to the cohort: everyone is in it, or left out with one reason."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from neurokan.cohort.cells import is_blank
from neurokan.cohort.clinical.chart import Chart
from neurokan.cohort.covariates import PREDICTORS, known_covariates
from neurokan.cohort.index import DescribedIndex, Scan, by_bids_name
from neurokan.cohort.inputs import Inputs, read_inputs
from neurokan.cohort.labels import LeftOut
from neurokan.cohort.layouts.image import Image
from neurokan.cohort.names import name_key, person_key
from neurokan.cohort.people import Person, Visit
from neurokan.cohort.tasks import (
    TaskSettings,
    label_key,
    present_tasks,
    runnable_tasks,
    stage_named,
)
from neurokan.config.settings import Cohort as Rules
from neurokan.errors import InputError

_LOOSE_LABELS = "the paper's label rule, which calls MCI stable without the follow-up to show it"


@dataclass(frozen=True)
class Cohort:
    scans: pd.DataFrame
    excluded: pd.DataFrame
    images: pd.DataFrame
    index: DescribedIndex


@dataclass
class _Outcome:
    person: Person
    label: str
    visits: list[Visit]
    left_out: LeftOut | None = None


def build_cohort(
    images: Path, clinical: Path | None, task_settings: TaskSettings, rules: Rules, to_train: bool = True
) -> Cohort:
    """Unless it is `to_train`, no one is left out for their label: they are predicted, but not scored."""
    known_labels = [label for mapping in task_settings.values() for label in mapping]
    inputs = read_inputs(images, clinical, known_labels, rules.prefer, to_train)
    _unify_labels(inputs, known_labels)
    people = _people(inputs)
    by_diagnoses = any(person.chart.exams for person in people) or inputs.clinical.has_diagnoses
    by_diagnoses &= not any(image.label for image in inputs.images)
    outcomes = [_decide(person, rules, by_diagnoses) for person in people]

    labels = {outcome.label for outcome in outcomes} - {""}
    tasks = present_tasks(labels, task_settings) if to_train else {}
    unscored: Counter[str] = Counter()
    wanted = {*known_labels, *(label for task in tasks.values() for label in task.class_of)}
    for outcome in outcomes:
        if outcome.visits and labels and not outcome.label:
            outcome.left_out = LeftOut("no label")
        elif outcome.visits and (tasks or not to_train) and outcome.label and outcome.label not in wanted:
            outcome.left_out = LeftOut(f"the label {outcome.label} is in no task")
        if outcome.left_out and not to_train:
            with suppress(LeftOut):
                outcome.visits = outcome.visits or outcome.person.unlabelled_visits(rules)
                unscored[outcome.left_out.reason] += 1
                outcome.label, outcome.left_out = "", None

    kept = [outcome for outcome in outcomes if not outcome.left_out]
    label_of = {outcome.person.subject: outcome.label for outcome in kept}
    runnable, notes = runnable_tasks(tasks, list(label_of.values()), inputs.unlabelled)
    if not to_train and kept:
        notes = [
            f"People who are predicted but not scored, {why}: {count}." for why, count in unscored.items()
        ]
    scans = [
        Scan(
            subject=outcome.person.subject,
            session=visit.candidates[0].session,
            candidates=[image.source() for image in visit.candidates],
        )
        for outcome in kept
        for visit in outcome.visits
    ]
    table = _scans_table(kept, rules)
    index = DescribedIndex(
        scans=by_bids_name(scans),
        labels=label_of,
        tasks=runnable,
        slices=bool(inputs.subjects_from),
        notes=notes,
        subjects_from=inputs.subjects_from,
        tables=inputs.clinical.contents() if inputs.clinical.tables else "",
        by_diagnoses=by_diagnoses,
        has_predictors=any(name in PREDICTORS for name in known_covariates(table)),
        caveat=_LOOSE_LABELS if by_diagnoses and rules.other_mci == "stable" else "",
    )
    return Cohort(table, _excluded_table(outcomes), _images_table(outcomes), index)


def _unify_labels(inputs: Inputs, known_labels: list[str]) -> None:
    """Give each label one spelling: a task's own, or else the first."""
    spellings = {label_key(label): label for label in known_labels}
    given = {image.label for image in inputs.images}
    given |= {label for chart in inputs.clinical.charts.values() for _, label in chart.labels}
    stages = {label_key(label): stage_named(label) for label in given if not is_blank(label)}
    named = [stage for stage in stages.values() if stage]
    are_stages = len(named) == len(stages) > 1 or len(set(named) - {"NonDemented"}) > 1
    # Only for slices, and never against a task that has these very labels.
    if inputs.subjects_from and are_stages and not stages.keys() <= spellings.keys():
        spellings |= {key: stage for key, stage in stages.items() if stage}

    def unified(label: str) -> str:
        return "" if is_blank(label) else spellings.setdefault(label_key(label), label)

    for chart in inputs.clinical.charts.values():
        chart.labels = [(visit, unified(label)) for visit, label in chart.labels]
    for image in inputs.images:
        image.label = unified(image.label)


def _people(inputs: Inputs) -> list[Person]:
    """Everyone with an image or a row in a table, sorted so that the order of rows changes no result."""
    charts, clinical = inputs.clinical.charts, inputs.clinical
    grouped: dict[str, list[Image]] = defaultdict(list)
    for image in inputs.images:
        one_each = image.rank is not None or image.is_slice or clinical.has_diagnoses
        grouped[person_key(image.subject) if one_each else name_key(image.subject)].append(image)
    people = []
    for images in grouped.values():
        chart = charts.get(person_key(images[0].subject), Chart())
        same_name = name_key(chart.subject) == name_key(images[0].subject) and images[0].rank is None
        people.append(Person(chart.subject if same_name else images[0].subject, images, chart))
    scanned = {person_key(person.subject) for person in people}
    if clinical.has_labels and not scanned & charts.keys():
        raise InputError(
            f"No subject of {clinical.tables[0].file} has a scan. The table has "
            f"{next(iter(charts.values())).subject!r}, where the scans have {people[0].subject!r}. "
            "Spell the ids alike."
        )
    people += [Person(chart.subject or key, [], chart) for key, chart in charts.items() if key not in scanned]
    return sorted(people, key=lambda person: person.subject)


def _decide(person: Person, rules: Rules, by_diagnoses: bool) -> _Outcome:
    try:
        return _Outcome(person, *person.decide(rules, by_diagnoses))
    except LeftOut as left_out:
        return _Outcome(person, "", [], left_out)


def _scans_table(kept: list[_Outcome], rules: Rules) -> pd.DataFrame:
    fixed = ["subject", "session", "image", "label"]
    rows = []
    for outcome in kept:
        for visit in outcome.visits:
            cells = (
                outcome.person.subject,
                visit.candidates[0].session,
                visit.candidates[0].path,
                outcome.label,
            )
            rows.append(outcome.person.covariates(visit, rules) | dict(zip(fixed, cells, strict=True)))
    columns = dict.fromkeys([*fixed, *(name for row in rows for name in row)])
    return pd.DataFrame(rows, columns=list(columns)).fillna("")


def _excluded_table(outcomes: list[_Outcome]) -> pd.DataFrame:
    rows = []
    for outcome in outcomes:
        if left_out := outcome.left_out:
            images = sorted(outcome.person.images, key=lambda image: (bool(image.unusable), image.session))
            rows.append(
                (outcome.person.subject, images[0].path if images else "", left_out.reason, left_out.detail)
            )
    return pd.DataFrame(rows, columns=["subject", "image", "reason", "detail"])


def _images_table(outcomes: list[_Outcome]) -> pd.DataFrame:
    """Every image that was found, and what became of it."""
    rows = []
    for outcome in outcomes:
        uses = {
            id(image): f"fallback {place}" if place else "chosen"
            for visit in outcome.visits
            for place, image in enumerate(visit.candidates)
        }
        for image in outcome.person.images:
            twice = any(image.path == visit.candidates[0].path for visit in outcome.visits)
            passed_over = "listed twice" if twice else "from another visit"
            use = "the person is left out" if outcome.left_out else uses.get(id(image), passed_over)
            rows.append((outcome.person.subject, image.session, image.path, image.unusable or use))
    return pd.DataFrame(sorted(rows), columns=["subject", "session", "image", "use"])
