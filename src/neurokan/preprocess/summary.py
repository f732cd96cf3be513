"""The QC table and the description of the derivatives folder."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from neurokan import __version__
from neurokan.cohort.index import CohortIndex, Scan
from neurokan.files import write_json, write_text
from neurokan.preprocess.overrules import read_overrules
from neurokan.preprocess.records import Record
from neurokan.preprocess.usable import SCORES

FORMAT_VERSION = 1


def qc_table(
    index: CohortIndex,
    records: Mapping[str, Record],
    derivatives: Path,
    overrules: Path | None = None,
    to_train: bool = True,
) -> pd.DataFrame:
    """A row for every scan. Paths are relative to `derivatives`.

    Only scans `to_train` on must fit each other; those to predict are held against the model.
    """
    rows = {name: _row(scan, records[name], derivatives) for name, scan in index.scans.items()}
    verdicts = read_overrules(overrules, pd.DataFrame.from_dict(rows, orient="index")) if overrules else {}
    for name, passes in verdicts.items():
        rows[name]["reason"], rows[name]["note"] = _overruled(records[name], passes)
    usable = {name: records[name] for name, row in rows.items() if not row["reason"]}
    # No verdict can make these usable. A copy that the user failed leaves its twin in.
    for name, reason in (
        _grid_faults(usable) | _mislabelled_copies(index, usable) if to_train else {}
    ).items():
        rows[name]["reason"] = reason
    table = pd.DataFrame(rows.values())
    table.loc[table["reason"] != "", ["status", "volume"]] = ["failed", ""]
    return table


def _row(scan: Scan, record: Record, derivatives: Path) -> dict[str, object]:
    def relative(path: Path | None) -> str:
        return path.relative_to(derivatives).as_posix() if path else ""

    used = len(record.passed_over) % len(scan.candidates)  # the first, if all failed
    others = [
        f"{scan.candidates[place].image}: {reason}"
        for place, reason in enumerate(record.passed_over)
        if place != used
    ]
    return {
        "subject": scan.subject,
        "session": scan.session,
        "image": scan.candidates[used].image,
        "status": "ok",
        "reason": record.reason,
        **{score: record.scores.get(score) for score in SCORES},
        "synthetic": str(record.synthetic).lower(),
        "volume": relative(record.volume),
        "picture": relative(record.picture),
        "sha256": record.sha256,
        "source_sha256": record.source_sha256,
        "passed_over": " | ".join(others),
        "note": record.note,
    }


def _overruled(record: Record, passes: bool) -> list[str]:
    """The reason and the note, after the user's verdict."""
    if passes == (not record.reason):
        return [record.reason, record.note]
    if not passes:
        return ["failed by the user", "overruled: it passed QC"]
    if not record.volume:
        return [record.reason, "cannot be overruled: it has no volume"]
    return ["", f"overruled: {record.reason}"]


def _mislabelled_copies(index: CohortIndex, records: Mapping[str, Record]) -> dict[str, str]:
    """A reason for each scan whose image is also in the cohort under another label."""
    copies = defaultdict(list)
    for name, record in records.items():
        copies[record.source_sha256 or name].append(name)
    reasons: dict[str, str] = {}
    for names in copies.values():
        subject_with = {index.labels[index.scans[name].subject]: index.scans[name].subject for name in names}
        if len(subject_with) > 1:
            both = ", ".join(f"{subject} is {label}" for label, subject in subject_with.items())
            reasons |= dict.fromkeys(names, f"identical images have different labels ({both}); correct one")
    return reasons


def _grid_faults(usable: Mapping[str, Record]) -> dict[str, str]:
    """A reason for each volume that is not on the commonest grid."""
    if not usable:
        return {}
    grids = Counter(
        (tuple(record.shape), tuple(np.round(record.affine, 2).flat)) for record in usable.values()
    )
    shape, affine = max(grids, key=grids.__getitem__)
    common = "×".join(map(str, shape))
    return {
        name: f"its grid differs in size or position from the others' ({common}); resample it to theirs"
        for name, record in usable.items()
        if tuple(record.shape) != shape or not np.allclose(np.ravel(record.affine), affine, atol=0.01)
    }


def describe_derivatives(path: Path, skull_stripped: bool) -> None:
    write_json(path.with_name("T1w.json"), {"SkullStripped": skull_stripped})  # required of every image
    write_text(path.with_name(".bidsignore"), "/qc.tsv\n*.jpg\n*_xfm.txt\n")  # BIDS has no names for these
    write_json(
        path,
        {
            "Name": "neurokan preprocessed volumes",
            "BIDSVersion": "1.10.0",
            "DatasetType": "derivative",
            "GeneratedBy": [{"Name": "neurokan", "Version": __version__}],
            "NeurokanFormatVersion": FORMAT_VERSION,
        },
    )
