"""A cohort of synthetic heads on disk, with the truth about each."""

import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from neurokan.config.settings import Phantom
from neurokan.files import write_json
from neurokan.phantom.head import make_head
from neurokan.space.volume import save_volume
from neurokan.tables import write_tsv

_MILDEST = 0.8

log = logging.getLogger(__name__)


def write_study(table: Path, settings: Phantom, threads: int = 1) -> None:
    """Write `table` (subject, image, label), and the folders `scans` and `truth` beside it."""
    count = 2 * settings.subjects_per_class

    def write_subject(number: int) -> dict[str, str]:
        subject, patient = f"synthetic{number + 1:03d}", number % 2 == 1
        regions = settings.regions if patient else []
        atrophy = (
            patient
            * settings.atrophy
            * np.random.default_rng([settings.seed, number, 1]).uniform(_MILDEST, 1)
        )
        head = make_head([settings.seed, number], regions, atrophy, settings.voxel_mm)
        image, truth = f"scans/{subject}.nii.gz", table.parent / "truth"
        save_volume(table.parent / image, head.scan)
        save_volume(truth / f"{subject}_mask.nii.gz", head.mask)
        coarse = head.field.grid.rescaled((32, 40, 42))  # the field is smooth
        save_volume(truth / f"{subject}_field.nii.gz", head.field.resampled(coarse))
        facts = {"to_template": head.to_template.tolist(), "regions": regions, "atrophy": atrophy}
        write_json(truth / f"{subject}.json", facts)
        log.info("head %d/%d", number + 1, count)
        return {"subject": subject, "image": image, "label": "AD" if patient else "CN"}

    # One control and one patient go first, so that the threads find the shared anatomy cached.
    rows = [write_subject(0), write_subject(1)]
    with ThreadPoolExecutor(threads) as pool:
        rows += pool.map(write_subject, range(2, count))
    write_tsv(table, pd.DataFrame(rows))
