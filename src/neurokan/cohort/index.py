"""What the workflow needs to know of the cohort to plan its jobs."""

import hashlib
import re
from collections import Counter, defaultdict
from pathlib import Path

from pydantic import BaseModel

from neurokan.cohort.source import Source
from neurokan.cohort.tasks import Task

BY_TABLE, BY_IDS, BY_FOLDERS, BY_LIKENESS = "a table", "ids in their names", "their folders", "their likeness"
BY_NOTHING = "nothing, so each image counts as a person"
_MAX_NAME = 60  # two of these and the suffixes must fit in a file name


class Scan(BaseModel):
    subject: str
    session: str
    candidates: list[Source]
    """Best first. The first that converts is used."""


class CohortIndex(BaseModel):
    scans: dict[str, Scan]
    """By BIDS name, such as `sub-01` or `sub-01_ses-2`."""
    labels: dict[str, str]
    """By subject."""
    tasks: dict[str, Task]
    """Those that can run."""
    slices: bool = False
    """The scans are 2D pictures."""


class DescribedIndex(CohortIndex):
    """With what only the planner and the report need, so that a change in it trains nothing."""

    notes: list[str]
    """Why the others cannot."""
    tables: str
    """Which clinical tables were read."""
    subjects_from: str
    """For slices: what told whose they are."""
    by_diagnoses: bool
    """The labels were derived from dated diagnoses."""
    has_predictors: bool
    """Age, sex or site is known, so the baseline on covariates can run."""
    caveat: str
    """A looser rule that must be named beside every figure."""

    def for_jobs(self) -> str:
        """The `CohortIndex` as JSON, the same in whatever order a zip holds its members."""
        excerpts = {"__all__": {"candidates": {"__all__": {"places": {"__all__": {"excerpt"}}}}}}
        return self.model_dump_json(include=set(CohortIndex.model_fields), exclude={"scans": excerpts})


def read_index(path: Path) -> CohortIndex:
    return CohortIndex.model_validate_json(path.read_bytes())


def by_bids_name(scans: list[Scan]) -> dict[str, Scan]:
    subjects = _bids_labels({scan.subject: scan.subject for scan in scans})
    sessions: dict[str, dict[str, str]] = defaultdict(dict)
    for scan in scans:
        sessions[scan.subject][scan.candidates[0].image] = scan.session
    named, labels = {}, {subject: _bids_labels(own) for subject, own in sessions.items()}
    for scan in scans:
        name = f"sub-{subjects[scan.subject]}"
        if scan.session or len(sessions[scan.subject]) > 1:
            name += f"_ses-{labels[scan.subject][scan.candidates[0].image]}"
        named[name] = scan
    return named


def _bids_labels(texts: dict[str, str]) -> dict[str, str]:
    """Letters and digits only, as BIDS wants; labels that would collide get a digest of their key."""
    plain = {key: re.sub(r"^(sub|ses)-|[^A-Za-z0-9]", "", text)[:_MAX_NAME] for key, text in texts.items()}
    uses = Counter(label.lower() for label in plain.values())
    return {
        key: label
        if label and uses[label.lower()] == 1
        else label + hashlib.sha256(key.encode()).hexdigest()[:8]
        for key, label in plain.items()
    }
