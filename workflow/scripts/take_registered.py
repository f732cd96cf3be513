from pathlib import Path

import numpy as np

from neurokan.cohort.source import Source
from neurokan.preprocess.cache import cache_volume
from neurokan.preprocess.derivatives import Derivatives
from neurokan.preprocess.quality import registered_scores
from neurokan.preprocess.records import recording
from neurokan.preprocess.sources import read_first
from neurokan.space.volume import save_volume


def main(
    scan: str, candidates: list[Source], root: Path, derivatives: Path, brain_record: Path, record: Path
) -> None:
    brain_record.unlink(missing_ok=True)  # from another engine, whose mask this job replaces
    files = Derivatives(derivatives, scan)
    with recording(record, *files.in_template_space(), files.mask, files.raw_picture) as result:
        volume = read_first(candidates, root, result).reoriented()
        cache_volume(volume, np.eye(4), registered_scores(volume), files, result)
        save_volume(files.mask, volume.with_data(volume.data != 0), space="mni")
