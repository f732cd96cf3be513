"""Which tasks a cohort's labels allow."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from pydantic import BaseModel

# With two folds, this leaves one subject of the class to train on and one to validate with.
MIN_SUBJECTS = 4

CONTROL_NAMES = ("cn", "nc", "hc", "control", "controls", "healthy", "normal", "nondemented")

TaskSettings = Mapping[str, Mapping[str, str]]


class Task(BaseModel):
    class_of: dict[str, str]
    """The class of each label that is present."""
    classes: list[str]
    """Controls first."""


def name_key(name: str) -> str:
    """The same for every letter case and Unicode form; macOS stores accents in file names apart."""
    return unicodedata.normalize("NFKC", name).casefold()


def label_key(label: str) -> str:
    """`Very Mild Demented` and `verymilddemented` are one label."""
    return name_key(label).replace(" ", "").replace("_", "").rstrip(".")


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
    controls = [label for key, label in spelled.items() if key in (*CONTROL_NAMES, "0")]
    if not tasks and len(controls) == 1 and len(spelled) > 1:
        classes = [*controls, *sorted(set(labels) - set(controls))]
        tasks["labels"] = Task(class_of={label: label for label in classes}, classes=classes)
    return tasks


def shortage(name: str, task: Task, subject_classes: Iterable[str]) -> str | None:
    """Why a task has too few subjects to train, if it has."""
    counts = Counter(subject_classes)
    if sum(count >= MIN_SUBJECTS for count in counts.values()) >= 2:
        return None
    found = ", ".join(f"{counts[of]} {of}" for of in task.classes)
    return f"Task {name} needs two classes of at least {MIN_SUBJECTS} subjects, and has {found}."
