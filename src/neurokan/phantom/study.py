"""A cohort of synthetic heads on disk, with the truth about each."""

import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from neurokan.config.settings import Phantom
from neurokan.files import write_json
from neurokan.phantom.download import Download
from neurokan.phantom.head import make_head
from neurokan.space.volume import save_volume
from neurokan.tables import write_tsv

# The least and the most of `phantom.atrophy` that a subject has.
_SEVERITY = {"CN": (0, 0), "AD": (0.8, 1), "sMCI": (0, 0.15), "pMCI": (0.7, 0.9)}

log = logging.getLogger(__name__)


def write_study(table: Path, settings: Phantom, threads: int = 1) -> None:
    """Write `table` (subject, image, label), and the folders `scans` and `truth` beside it."""
    download = Download(table.parent / "scans") if settings.layout == "adni" else None
    labels = list(_SEVERITY)[: 4 if download else 2] * settings.subjects_per_class

    def write_subject(number: int) -> dict[str, str]:
        label = labels[number]
        regions = [] if label == "CN" else settings.regions
        atrophy = settings.atrophy * np.random.default_rng([settings.seed, number, 1]).uniform(
            *_SEVERITY[label]
        )
        head = make_head([settings.seed, number], regions, atrophy, settings.voxel_mm)
        if download:
            subject, image = download.add(number, label, head.scan)
        else:
            subject = f"synthetic{number + 1:03d}"
            save_volume(table.parent / "scans" / (image := f"{subject}.nii.gz"), head.scan)
        truth = table.parent / "truth"
        save_volume(truth / f"{subject}_mask.nii.gz", head.mask)
        coarse = head.field.grid.rescaled((32, 40, 42))  # the field is smooth
        save_volume(truth / f"{subject}_field.nii.gz", head.field.resampled(coarse))
        facts = {"to_template": head.to_template.tolist(), "regions": regions, "atrophy": atrophy}
        write_json(truth / f"{subject}.json", facts)
        log.info("head %d/%d", number + 1, len(labels))
        return {"subject": subject, "image": f"scans/{image}", "label": label}

    # One control and one patient go first, so that the threads find the shared anatomy cached.
    rows = [write_subject(0), write_subject(1)]
    with ThreadPoolExecutor(threads) as pool:
        rows += pool.map(write_subject, range(2, len(labels)))
    if download:
        download.finish(make_head([settings.seed, len(labels)], voxel_mm=3).scan, settings.seed)
    write_tsv(table, pd.DataFrame(rows))
