"""Folds that do not come from chance: the user's own table of splits, or one fold for each site."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from neurokan.cohort.cells import is_missing, whole_number
from neurokan.cohort.listing import File
from neurokan.cohort.names import name_key, natural_order
from neurokan.cohort.table import Kind, Table, column_key, require_tables
from neurokan.cohort.tasks import Roles, Task, label_key
from neurokan.errors import InputError

_SPLITS = Kind("splits", [["subject"], ("fold", "role")], {"task", "repeat", "fold", "subject", "role"})
_ROLES = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_ROLES |= dict.fromkeys(("validation", "valid", "val"), "validation")
_NAMES_SHOWN = 3


def with_given_folds(
    tasks: dict[str, Task], scans: pd.DataFrame, splits: Path | None, leave_out: str | None
) -> dict[str, Task]:
    if splits and leave_out:
        raise InputError("training.splits and training.leave_out both make the folds. Set only one.")
    people = scans.drop_duplicates("subject").set_index("subject")
    given = {}
    for name, task in tasks.items():
        members = people[people["label"].isin(task.class_of)]
        if splits:
            task = task.model_copy(update={"folds": _from_table(splits, name, list(members.index))})
        elif leave_out:
            task = task.model_copy(update={"folds": _by_column(members, leave_out)})
        given[name] = task
    return given


def unmatched_subjects(tasks: dict[str, Task], labels: dict[str, str], splits: Path) -> Iterator[str]:
    """Notes on who is not used, given tasks with their folds. A misspelt id is on both sides."""

    def counted(subjects: set[str]) -> str:
        first = sorted(subjects, key=natural_order)[:_NAMES_SHOWN]
        return f"{len(subjects)} ({', '.join(first)}{', ...' * (len(subjects) > len(first))})"

    known = set(map(name_key, labels))
    listed = {row["subject"] for row in _read(splits).rows.values()} - {""}
    if strangers := {subject for subject in listed if name_key(subject) not in known}:
        yield f"Subjects in {splits.name} who are not in the cohort: {counted(strangers)}."
    for name, task in tasks.items():
        members = {subject for subject, label in labels.items() if label in task.class_of}
        if unused := members.difference(*(fold.of for fold in task.folds)):
            yield f"Subjects of task {name} who are not in {splits.name}, and not used: {counted(unused)}."


def _read(splits: Path) -> Table:
    return require_tables(File(splits.parent, splits.name), _SPLITS, "subject, and fold or role")[0]


def _each_tested(fold_of: dict[str, str], repeat: int = 1) -> list[Roles]:
    return [
        Roles(
            repeat=repeat,
            of={subject: "test" if own == fold else "train" for subject, own in fold_of.items()},
        )
        for fold in sorted(set(fold_of.values()) - {""}, key=natural_order)
    ]


def _by_column(members: pd.DataFrame, wanted: str) -> list[Roles]:
    """Subjects without a value are only trained on."""
    columns = {column_key(name): name for name in members}
    if column_key(wanted) not in columns:
        raise InputError(
            f"training.leave_out names {wanted}, which is no column of the cohort ({', '.join(members)})."
        )
    values = members[columns[column_key(wanted)]]
    if len(folds := _each_tested(values.mask(values.map(is_missing), "").to_dict())) < 2:
        raise InputError(f"training.leave_out needs subjects with at least two values of {wanted}.")
    return folds


def _from_table(path: Path, task: str, subjects: list[str]) -> list[Roles]:
    """With a column `role`, a row gives a subject's role in a fold; without, the fold that tests them."""
    table = _read(path)
    spelled = {name_key(subject): subject for subject in subjects}
    has_roles = "role" in table.headings
    has_repeats = not all(is_missing(row.get("repeat", "")) for row in table.rows.values())
    groups: dict[tuple[int, str], dict[str, str]] = {}
    for line, row in table.rows.items():
        if (row.get("task") or task) != task or not (subject := spelled.get(name_key(row["subject"]))):
            continue
        cell = row.get("fold", "1")
        # No fold, or scikit-learn's -1, means that the subject is only trained on.
        fold = "" if is_missing(cell) else cell if (number := whole_number(cell)) is None else str(number)
        if has_roles and label_key(row["role"]) not in _ROLES:
            table.refuse(line, f"the role is {row['role']!r}. Write train, validation or test.")
        value = _ROLES[label_key(row["role"])] if has_roles else fold
        if (repeat := whole_number(row["repeat"]) if has_repeats else 0) is None:
            table.refuse(line, f"the repeat is {row['repeat']!r}. Write a whole number.")
        group = groups.setdefault((repeat, fold * has_roles), {})
        if group.setdefault(subject, value) != value:
            table.refuse(line, f"{subject} is listed twice, as {group[subject]} and as {value}. Keep one.")
    folds = []
    for (repeat, _), group in sorted(
        groups.items(), key=lambda item: (item[0][0], natural_order(item[0][1]))
    ):
        folds += [Roles(repeat=repeat, of=group)] if has_roles else _each_tested(group, repeat)
    if not folds:
        raise InputError(
            f"{path} gives no subject of the task {task} a fold. Add them, or leave the task out with "
            f"--set 'tasks.{task}={{}}'."
        )
    return folds
