"""Which tasks a cohort's labels allow."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from pydantic import BaseModel

from neurokan.cohort.names import name_key

MIN_SUBJECTS = 8

CONTROL_NAMES = ("cn", "nc", "hc", "control", "controls", "healthy", "normal", "nondemented")

_STAGE = re.compile(r"\d*(?:(non?|not|none)|(verymild|mild|moderate)(?:ly)?)(?:dem[a-z]*|impair[a-z]*|ad)?")
_STAGE_NAMES = {"verymild": "VeryMildDemented", "mild": "MildDemented", "moderate": "ModerateDemented"}

TaskSettings = Mapping[str, Mapping[str, str]]


class Roles(BaseModel):
    """One fold that was given, not drawn."""

    repeat: int
    of: dict[str, str]
    """By subject."""


class Task(BaseModel):
    class_of: dict[str, str]
    """The class of each label that is present."""
    classes: list[str]
    """Controls first."""
    folds: list[Roles] = []


def label_key(label: str) -> str:
    """`Very Mild Demented` and `verymilddemented` are one label."""
    return name_key(label).replace(" ", "").replace("_", "").rstrip(".")


def stage_named(label: str) -> str:
    """The stage that `2-very mild dementia` or `No Impairment` stands for, if any."""
    key = re.sub(r"[\W_]", "", name_key(label))
    if match := _STAGE.fullmatch(key):
        return _STAGE_NAMES.get(match[2], "NonDemented")
    return "NonDemented" if key in CONTROL_NAMES else ""


def present_tasks(labels: Collection[str], configured: TaskSettings) -> dict[str, Task]:
    """The tasks with two or more classes among `labels`; failing any, each label against the controls."""
    spelled = {label_key(label): label for label in labels}
    tasks = {}
    for name, mapping in configured.items():
        class_of = {
            spelled[label_key(label)]: of for label, of in mapping.items() if label_key(label) in spelled
        }
        if len(classes := [of for of in dict.fromkeys(mapping.values()) if of in class_of.values()]) > 1:
            tasks[name] = Task(class_of=class_of, classes=classes)
    controls = [label for key, label in spelled.items() if key == "0" or stage_named(label) == "NonDemented"]
    if not tasks and len(controls) == 1 and len(spelled) > 1:
        classes = [*controls, *sorted(set(labels) - set(controls))]
        tasks["labels"] = Task(class_of={label: label for label in classes}, classes=classes)
    return tasks


def shortage(name: str, task: Task, subject_classes: Iterable[str]) -> str | None:
    """Why a task has too few subjects to train, if it has."""
    counts = Counter(subject_classes)
    if len(counts) > 1 and counts.total() >= MIN_SUBJECTS:
        return None
    found = ", ".join(f"{counts[of]} {of}" for of in task.classes)
    return f"Task {name} needs two classes and at least {MIN_SUBJECTS} subjects, and has {found}."


def runnable_tasks(
    tasks: Mapping[str, Task], labels: list[str], unlabelled: str
) -> tuple[dict[str, Task], list[str]]:
    """The tasks that subjects with these `labels` can run, and why others cannot."""
    shortages = {
        name: shortage(name, task, (task.class_of[label] for label in labels if label in task.class_of))
        for name, task in tasks.items()
    }
    notes = [note for note in shortages.values() if note] if tasks else [_why_no_task(labels, unlabelled)]
    return {name: task for name, task in tasks.items() if not shortages[name]}, notes


def _why_no_task(labels: list[str], unlabelled: str) -> str:
    names = sorted(set(labels) - {""})
    if not labels:
        return "Everyone is left out; cohort/excluded.tsv says why."
    if not names:
        return unlabelled or (
            "No scan has a label. Give a table of subjects and labels as `clinical`, "
            "or sort the scans into folders named CN and AD."
        )
    if len(names) == 1:
        return f"Every subject has the label {names[0]}. A classifier needs two classes."
    return (
        f"No task has the labels {', '.join(names[:8])}. Define one, controls first; for example "
        "--set 'tasks.mine={HEALTHY_LABEL: control, OTHER_LABEL: patient}'."
    )
