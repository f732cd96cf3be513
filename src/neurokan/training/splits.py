"""Stratified folds by subject, each with a validation split inside its training part."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from neurokan.cohort.tasks import Task, shortage
from neurokan.errors import InputError

# The person in a BIDS, ADNI or OASIS name, which a file's name often extends with a visit.
_PERSON = re.compile(r"sub-[a-z0-9]+(?=_)|\d{3}_s_\d{4,5}|oas\d_\d{4}")


def make_splits(
    scans: pd.DataFrame, tasks: Mapping[str, Task], folds: int, validation_share: float, seed: int
) -> pd.DataFrame:
    """Roles for `scans` (subject, label, source_sha256): task, fold, subject, role, class, person."""
    subjects = scans.assign(person=scans["subject"].map(_persons(scans))).drop_duplicates("subject")
    parts = []
    for name, task in tasks.items():
        members = subjects.assign(of=subjects["label"].map(task.class_of)).dropna(subset="of")
        persons = members.drop_duplicates("person").set_index("person")["of"].sort_index()
        if problem := shortage(name, task, persons):
            raise InputError(
                f"{problem} That is after QC (see preprocessed/qc.tsv), with copies counted once. "
                f"Add subjects, or leave the task out with --set 'tasks.{name}={{}}'."
            )
        if folds > len(persons):
            raise InputError(
                f"Task {name} has {len(persons)} subjects for {folds} folds. Lower training.folds."
            )
        rng = np.random.default_rng(seed)
        # Dealing the classes out like cards evens the folds in size and class, however small a class is.
        deck = persons.sample(frac=1, random_state=rng).sort_values(kind="stable")
        test_fold = np.arange(len(deck)) % folds
        for fold in range(folds):
            role = pd.Series(np.where(test_fold == fold, "test", "train"), deck.index)
            for _, same in deck[test_fold != fold].groupby(deck):
                held_back = min(len(same) - 1, max(1, round(validation_share * len(same))))
                role[same.sample(held_back, random_state=rng).index] = "validation"
            columns = {
                "subject": members["subject"],
                "role": members["person"].map(role),
                "class": members["of"],
                "person": members["person"],
            }
            parts.append(pd.DataFrame({"task": name, "fold": fold + 1, **columns}))
    return pd.concat(parts, ignore_index=True)


def _persons(scans: pd.DataFrame) -> dict[str, str]:
    """Ids that share an image, or a person's id inside them, are one person and stay in one role."""
    same = DisjointSet(scans["subject"])
    first_with: dict[str, str] = {}
    for subject, digest in zip(scans["subject"], scans["source_sha256"], strict=True):
        for trait in [digest, *_PERSON.findall(f"{subject.lower()}_")]:
            same.merge(subject, first_with.setdefault(trait, subject))
    return {subject: min(group) for group in same.subsets() for subject in group}
