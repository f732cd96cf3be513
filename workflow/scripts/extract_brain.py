from pathlib import Path

from neurokan.preprocess.brain import brain_mask
from neurokan.preprocess.derivatives import Derivatives, recording
from neurokan.preprocess.read import read_scan
from neurokan.space.volume import save_volume


def main(scan: str, source: Path, derivatives: Path, record: Path) -> None:
    files = Derivatives(derivatives, scan)
    with recording(record, files.mask) as result:
        mask = brain_mask(read_scan(source))
        save_volume(files.mask, mask)
        result.sha256 = mask.sha256()
