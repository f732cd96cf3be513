from pathlib import Path

import numpy as np

from neurokan.preprocess.brain import brain_mask
from neurokan.preprocess.derivatives import Derivatives
from neurokan.preprocess.pictures import pictured_if_refused
from neurokan.preprocess.records import image_of, read_record, recording
from neurokan.space.volume import Grid, load_volume, save_volume


def main(scan: str, derivatives: Path, earlier: Path, record: Path, weights: Path | None) -> None:
    files = Derivatives(derivatives, scan)
    own_picture = [] if read_record(earlier).picture else [files.raw_picture]
    with recording(record, files.mask, *own_picture) as result:
        head = load_volume(result.follow(earlier))
        with pictured_if_refused(head, files.raw_picture, result):
            mask = brain_mask(head, weights, result)
        save_volume(files.mask, mask.placed_on(Grid(tuple(result.shape), np.array(result.affine))))
        save_volume(image_of(record), head.with_data(np.where(mask.data, head.data.clip(0), 0)))
