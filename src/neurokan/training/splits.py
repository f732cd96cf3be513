"""Each person's role in each fold: stratified and by chance, or as given."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from neurokan.cohort.tasks import Roles, Task, shortage
from neurokan.errors import InputError

# The person in a BIDS, ADNI or OASIS name, which a file's name often extends with a visit.
# A BIDS label without a digit may be a group's (`sub-CN_01`), so it counts only before a BIDS ending.
_PERSON = re.compile(
    r".*sub-(?:[a-z]*\d[a-z0-9]*(?=_)|[a-z]+(?=_(?:[a-z]+-|t1w|$)))|\d{3}_s_\d{4,5}|oas\d_?\d{4}"
)


def make_splits(
    scans: pd.DataFrame,
    tasks: Mapping[str, Task],
    folds: int,
    validation_share: float,
    seed: int,
    repeats: int = 1,
    shuffle_labels: bool = False,
    by_image: bool = False,
) -> pd.DataFrame:
    """From `scans` (subject, label, source_sha256) to task, fold, subject, role, class, person and repeat.

    Folds are numbered on through the repeats, each of which takes the next seed. `by_image` gives each
    `image` its own role instead, in one fold.
    """
    subjects = scans.assign(person=scans["subject"].map(persons_of(scans))).drop_duplicates("subject")
    parts = []
    for name, task in tasks.items():
        members = subjects.assign(of=subjects["label"].map(task.class_of)).dropna(subset="of")
        persons = members.drop_duplicates("person").set_index("person")["of"].sort_index()
        _require_enough(name, task, persons, 0 if task.folds or by_image else folds)
        if by_image and task.folds:
            raise InputError("slices.split=image makes its own split. Set it to subject to use given folds.")
        number = 0
        for turn in range(repeats):
            rng = np.random.default_rng(seed + turn)
            if shuffle_labels:
                persons = pd.Series(rng.permutation(persons), persons.index)
                members = members.assign(of=members["person"].map(persons))
            if by_image:
                images = members[["subject", "of", "person"]].merge(scans[["subject", "image"]])
                parts.append(_by_image(name, turn + 1, images, rng))
                continue
            plan = (
                _given(name, task.folds, members, turn) if task.folds else _dealt(persons, folds, turn, rng)
            )
            for repeat, role in plan:
                number += 1
                trained = persons[role.index[role == "train"]]
                if len(trained) < 2 or (task.folds and trained.nunique() < 2):
                    raise InputError(
                        f"Fold {number} of task {name} trains on under two subjects, or on one class. "
                        "Change the folds."
                    )
                columns = {
                    "subject": members["subject"],
                    "role": members["person"].map(_with_validation(role, persons, validation_share, rng)),
                    "class": members["of"],
                    "person": members["person"],
                    "repeat": repeat,
                }
                parts.append(pd.DataFrame({"task": name, "fold": number, **columns}).dropna(subset="role"))
    splits = pd.concat(parts, ignore_index=True)
    tested = (
        splits["class"].where(splits["role"] == "test").groupby([splits["task"], splits["repeat"]]).nunique()
    )
    if (tested < 2).any():
        raise InputError(
            f"The folds of task {tested.idxmin()[0]} have test subjects of only one class, or none."
        )
    return splits


def _require_enough(name: str, task: Task, persons: pd.Series, folds: int) -> None:
    if problem := shortage(name, task, persons):
        raise InputError(
            f"{problem} That is after QC (see preprocessed/qc.tsv), with copies counted once. "
            f"Add subjects, or leave the task out with --set 'tasks.{name}={{}}'."
        )
    if folds > len(persons):
        raise InputError(f"Task {name} has {len(persons)} subjects for {folds} folds. Lower training.folds.")


def _dealt(
    persons: pd.Series, folds: int, turn: int, rng: np.random.Generator
) -> Iterator[tuple[int, pd.Series]]:
    """Dealing the classes out like cards evens the folds in size and class, however small a class is."""
    deck = persons.sample(frac=1, random_state=rng).sort_values(kind="stable")
    for fold in range(folds):
        yield turn + 1, pd.Series(np.where(np.arange(len(deck)) % folds == fold, "test", "train"), deck.index)


def _by_image(name: str, repeat: int, images: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """80/10/10 within each class, whoever's the images are."""
    place = images.sample(frac=1, random_state=rng).groupby("of").cumcount() % 10
    role = place.map({1: "test", 2: "validation"}).fillna("train")
    columns = {"subject": images["subject"], "role": role, "class": images["of"], "person": images["person"]}
    return pd.DataFrame({"task": name, "fold": repeat, **columns, "repeat": repeat, "image": images["image"]})


def _given(
    name: str, folds: list[Roles], members: pd.DataFrame, turn: int
) -> Iterator[tuple[int, pd.Series]]:
    repeats = _repeats(folds)
    for fold, repeat in zip(folds, repeats, strict=True):
        listed = members.assign(role=members["subject"].map(fold.of)).dropna(subset="role")
        roles = listed.drop_duplicates(["person", "role"])
        if len(torn := roles[roles.duplicated("person", keep=False)].sort_values("person").head(2)):
            first, second = (f"{row.subject} ({row.role})" for row in torn.itertuples())
            raise InputError(
                f"In the given folds of task {name}, {first} and {second} are one person, by their ids or "
                "their identical images. Put them together, or remove one."
            )
        yield turn * repeats[-1] + repeat, roles.set_index("person")["role"].sort_index()


def _repeats(folds: list[Roles]) -> list[int]:
    """A fold that tests someone again opens a new repeat; pooled, the two would score as an ensemble."""
    repeats: list[int] = []
    seen: set[str] = set()
    for before, fold in zip([None, *folds], folds, strict=False):
        tested = {subject for subject, role in fold.of.items() if role == "test"}
        is_new = not before or fold.repeat != before.repeat or bool(tested & seen)
        repeats.append(is_new + (repeats[-1] if repeats else 0))
        seen = tested if is_new else seen | tested
    return repeats


def _with_validation(
    role: pd.Series, persons: pd.Series, share: float, rng: np.random.Generator
) -> pd.Series:
    if not share or (role == "validation").any():
        return role
    role, training = role.copy(), persons[role.index[role == "train"]]
    for _, same in training.groupby(training):
        held_back = min(len(same) - 1, (role == "train").sum() - 2, max(1, round(share * len(same))))
        role[same.sample(held_back, random_state=rng).index] = "validation"
    return role


def persons_of(scans: pd.DataFrame) -> dict[str, str]:
    """Ids that share an image, or a person's id inside them, are one person and stay in one role."""
    same = DisjointSet(scans["subject"])
    first_with: dict[str, str] = {}
    for subject, digest in zip(scans["subject"], scans["source_sha256"], strict=True):
        for trait in [digest, *_PERSON.findall(f"{subject.lower()}_")]:
            same.merge(subject, first_with.setdefault(trait, subject))
    named = {min(group): group for group in same.subsets()}
    return {subject: person for person, group in named.items() for subject in group}
