from pathlib import Path

from neurokan.preprocess.cache import cache_volume
from neurokan.preprocess.derivatives import Derivatives, read_record, recording
from neurokan.preprocess.normalise import normalise
from neurokan.preprocess.quality import extracted_scores
from neurokan.space.volume import load_volume


def main(scan: str, derivatives: Path, brain_record: Path, record: Path) -> None:
    files = Derivatives(derivatives, scan)
    with recording(record, files.volume, files.matrix, files.picture) as result:
        result.follow(read_record(brain_record))
        mask = load_volume(files.mask)
        brain = normalise(load_volume(brain_record.with_suffix(".nii.gz")), mask)
        cache_volume(brain.volume, brain.to_template, extracted_scores(brain.volume, mask), files, result)
