import hashlib
from pathlib import Path

from neurokan.cohort.source import Source
from neurokan.preprocess.brain import brain_mask, stripped
from neurokan.preprocess.derivatives import Derivatives, recording
from neurokan.preprocess.sources import read_first
from neurokan.space.volume import save_volume


def main(scan: str, candidates: list[Source], root: Path, derivatives: Path, record: Path) -> None:
    files, brain = Derivatives(derivatives, scan), record.with_suffix(".nii.gz")
    with recording(record, files.mask, brain) as result:
        head = read_first(candidates, root, result)
        mask = brain_mask(head)
        save_volume(files.mask, mask)
        save_volume(brain, stripped(head, mask))
        result.sha256 = hashlib.sha256(files.mask.read_bytes() + brain.read_bytes()).hexdigest()
