from pathlib import Path

from neurokan.errors import ScanError
from neurokan.preprocess.cache import cache_volume
from neurokan.preprocess.derivatives import Derivatives, read_record, recording
from neurokan.preprocess.normalise import normalise
from neurokan.preprocess.quality import extracted_scores
from neurokan.preprocess.read import read_scan
from neurokan.space.volume import load_volume


def main(scan: str, source: Path, derivatives: Path, brain_record: Path, record: Path) -> None:
    files = Derivatives(derivatives, scan)
    with recording(record, files.volume, files.matrix, files.picture) as result:
        if reason := read_record(brain_record).reason:
            raise ScanError(reason)
        mask = load_volume(files.mask)
        brain = normalise(read_scan(source), mask)
        cache_volume(brain.volume, brain.to_template, extracted_scores(brain.volume, mask), files, result)
