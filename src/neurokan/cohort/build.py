"""From the user's images and labels to the cohort: every scan is in it, or left out with one reason."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from neurokan.cohort.folder import find_scans
from neurokan.cohort.index import CohortIndex, Scan, by_bids_name
from neurokan.cohort.listing import images_root, is_nifti
from neurokan.cohort.table import Row, read_table
from neurokan.cohort.tasks import Task, TaskSettings, label_key, name_key, present_tasks, shortage
from neurokan.errors import InputError

_NO_LABEL = {"", "n/a", "na", "nan", "#n/a"}


@dataclass(frozen=True)
class Cohort:
    scans: pd.DataFrame
    excluded: pd.DataFrame
    index: CohortIndex


def build_cohort(images: Path, clinical: Path | None, task_settings: TaskSettings) -> Cohort:
    clinical_rows = read_table(clinical, ["subject", "label"]) if clinical else []
    known_labels = [label for mapping in task_settings.values() for label in mapping]
    if images.is_dir() or is_nifti(images):
        rows = find_scans(images, known_labels, [row["subject"] for row in clinical_rows])
    else:
        rows = _listed_scans(images)
    _unify_spellings([*clinical_rows, *rows], known_labels)

    scanned = {row["subject"] for row in rows}
    covariates = {row["subject"]: row for row in reversed(clinical_rows)}
    if clinical and not scanned & covariates.keys():
        raise InputError(
            f"No subject of {clinical} has a scan. The table has {clinical_rows[0]['subject']!r}, "
            f"where the scans have {rows[0]['subject']!r}. Spell the ids alike."
        )
    labels_of: dict[str, set[str]] = defaultdict(set)
    for row in [*clinical_rows, *rows]:
        labels_of[row["subject"]] |= {row["label"]} - {""}
    label_of = {subject: min(labels_of[subject]) for subject in scanned if len(labels_of[subject]) == 1}
    tasks = present_tasks(set(label_of.values()), task_settings)

    kept: dict[tuple[str, str], Row] = {}
    excluded = []
    for row in rows:
        subject, image = row["subject"], row["image"]
        reason = _label_fault(labels_of[subject], bool(label_of), tasks)
        reason = reason or (
            "no image is named" if not image else "listed twice" if (subject, image) in kept else ""
        )
        if reason:
            excluded.append((subject, image, reason))
        else:
            scan = {"subject": subject, "session": "", **row, "label": label_of.get(subject, "")}
            kept[subject, image] = covariates.get(subject, {}) | scan
    excluded += [(subject, "", "no scan was found") for subject in sorted(covariates.keys() - scanned)]
    if not kept:
        raise InputError(f"Every scan of {images} is left out; for {excluded[0][0]}: {excluded[0][2]}.")

    # Sorted, so that the order of a table's rows changes no result.
    scans = pd.DataFrame([kept[key] for key in sorted(kept)]).fillna("")
    scans = scans[list(dict.fromkeys(["subject", "session", "image", "label", *scans.columns]))]
    return Cohort(
        scans=scans,
        excluded=pd.DataFrame(excluded, columns=["subject", "image", "reason"]),
        index=_index(scans, tasks),
    )


def _listed_scans(table: Path) -> list[Row]:
    rows = [{"label": ""} | row for row in read_table(table, ["subject", "image"])]
    for row in rows:
        row["image"] = row["image"].replace("\\", "/")
    if not any(row["image"] and (images_root(table) / row["image"]).exists() for row in rows):
        raise InputError(
            f"None of the images in {table} exists; the first is {rows[0]['image']!r}. "
            "Give paths relative to the table's folder."
        )
    return rows


def _unify_spellings(rows: list[Row], known_labels: list[str]) -> None:
    """Give each subject and each label one spelling: a task's own, or else the first."""
    labels = {label_key(label): label for label in known_labels} | dict.fromkeys(_NO_LABEL, "")
    subjects: dict[str, str] = {}
    for row in rows:
        row["subject"] = subjects.setdefault(name_key(row["subject"]), row["subject"])
        row["label"] = labels.setdefault(label_key(row["label"]), row["label"])


def _label_fault(labels: set[str], others_labelled: bool, tasks: dict[str, Task]) -> str:
    if len(labels) > 1:
        return f"conflicting labels: {', '.join(sorted(labels))}"
    if not labels:
        return "no label" if others_labelled else ""
    (label,) = labels
    if tasks and not any(label in task.class_of for task in tasks.values()):
        return f"the label {label} is in no task that can run"
    return ""


def _index(scans: pd.DataFrame, tasks: dict[str, Task]) -> CohortIndex:
    labels = scans.drop_duplicates("subject").set_index("subject")["label"]
    shortages = {
        name: shortage(name, task, labels.map(task.class_of).dropna()) for name, task in tasks.items()
    }
    notes = [note for note in shortages.values() if note]
    if not tasks:
        notes.append(_why_no_task(sorted(set(labels) - {""})))
    listed = [Scan(**row) for row in scans[["subject", "session", "image"]].to_dict("records")]
    runnable = {name: task for name, task in tasks.items() if not shortages[name]}
    return CohortIndex(scans=by_bids_name(listed), labels=labels.to_dict(), tasks=runnable, notes=notes)


def _why_no_task(labels: list[str]) -> str:
    if not labels:
        return (
            "No scan has a label. Give a table of subjects and labels as `clinical`, "
            "or sort the scans into folders named CN and AD."
        )
    if len(labels) == 1:
        return f"Every subject has the label {labels[0]}. A classifier needs two classes."
    return (
        f"No task has the labels {', '.join(labels[:8])}. Define one, controls first; for example "
        f"--set 'tasks.mine={{{labels[0]}: control, {labels[1]}: patient}}'."
    )
