"""The QC table and the description of the derivatives folder."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from neurokan import __version__
from neurokan.cohort.index import CohortIndex
from neurokan.errors import InputError
from neurokan.files import write_json
from neurokan.preprocess.derivatives import Derivatives, Record
from neurokan.tables import read_tsv

FORMAT_VERSION = 1
SCORES = ("brain_ml", "cut_cm2", "dice", "correlation")


def qc_table(index: CohortIndex, records: Mapping[str, Record]) -> pd.DataFrame:
    """A row for every scan. Paths are relative to the derivatives folder."""
    found = _grid_faults(records) | _mislabelled_copies(index, records)
    reasons = {name: record.reason or found.get(name, "") for name, record in records.items()}
    rows = []
    for name, scan in index.scans.items():
        record, files, failed = records[name], Derivatives(Path(), name), bool(reasons[name])
        used = len(record.passed_over) % len(scan.candidates)  # the first, if all failed
        others = [
            f"{scan.candidates[place].image}: {reason}"
            for place, reason in enumerate(record.passed_over)
            if place != used
        ]
        rows.append(
            {"subject": scan.subject, "session": scan.session, "image": scan.candidates[used].image}
            | {"status": "failed" if failed else "ok", "reason": reasons[name]}
            | {score: record.scores.get(score) for score in SCORES}
            | {
                "synthetic": str(record.synthetic).lower(),
                "volume": "" if failed else files.volume.as_posix(),
                "picture": files.picture.as_posix() if record.scores else "",
                "sha256": record.sha256,
                "source_sha256": record.source_sha256,
                "passed_over": " | ".join(others),
            }
        )
    return pd.DataFrame(rows)


def usable_scans(qc: Path) -> pd.DataFrame:
    table = read_tsv(qc)
    usable = table[table["status"] == "ok"]
    if usable.empty:
        first = table.iloc[0]
        raise InputError(
            f"No scan passed QC; for {first['subject']}: {first['reason']}. The rest are in {qc.absolute()}."
        )
    return usable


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


def _grid_faults(records: Mapping[str, Record]) -> dict[str, str]:
    """A reason for each volume that is not on the commonest grid."""
    usable = {name: record for name, record in records.items() if not record.reason}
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


def describe_derivatives(path: Path) -> None:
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
