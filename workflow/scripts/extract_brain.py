from pathlib import Path

from neurokan.cohort.source import Source
from neurokan.preprocess.brain import brain_mask, with_rim
from neurokan.preprocess.derivatives import Derivatives
from neurokan.preprocess.neck import without_neck
from neurokan.preprocess.pictures import pictured_if_refused
from neurokan.preprocess.records import image_of, recording
from neurokan.preprocess.sources import read_first
from neurokan.space.volume import save_volume


def main(
    scan: str, candidates: list[Source], root: Path, derivatives: Path, record: Path, weights: Path | None
) -> None:
    files = Derivatives(derivatives, scan)
    with recording(record, files.mask, files.raw_picture) as result:
        whole = read_first(candidates, root, result)
        with pictured_if_refused(whole, files.raw_picture, result):
            head = without_neck(whole)
            mask = brain_mask(head, weights, result)
        save_volume(files.mask, mask.placed_on(whole.grid))
        save_volume(image_of(record), with_rim(head, mask))
