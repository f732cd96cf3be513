from pathlib import Path

import numpy as np

from neurokan.preprocess.cache import cache_volume
from neurokan.preprocess.derivatives import Derivatives
from neurokan.preprocess.quality import extracted_scores
from neurokan.preprocess.records import recording
from neurokan.space.template import CROP
from neurokan.space.volume import load_volume


def main(scan: str, derivatives: Path, earlier: Path, record: Path) -> None:
    files = Derivatives(derivatives, scan)
    with recording(record, *files.in_template_space()) as result:
        volume, to_template = (
            load_volume(result.follow(earlier)).placed_on(CROP),
            np.array(result.to_template),
        )
        cache_volume(volume, to_template, extracted_scores(volume, to_template), files, result)
