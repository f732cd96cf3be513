from pathlib import Path

from neurokan.preprocess.cache import cache_volume
from neurokan.preprocess.derivatives import Derivatives
from neurokan.preprocess.normalise import normalise
from neurokan.preprocess.quality import extracted_scores
from neurokan.preprocess.records import recording
from neurokan.space.volume import load_volume


def main(scan: str, derivatives: Path, correct_bias: bool, earlier: Path, record: Path) -> None:
    files = Derivatives(derivatives, scan)
    with recording(record, *files.in_template_space()) as result:
        brain = normalise(load_volume(result.follow(earlier)), load_volume(files.mask), correct_bias)
        scores = extracted_scores(brain.volume, brain.to_template)
        cache_volume(brain.volume, brain.to_template, scores, files, result)
