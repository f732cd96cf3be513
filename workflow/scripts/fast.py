from pathlib import Path

from neurokan.preprocess.fsl import fast
from neurokan.preprocess.records import image_of, recording
from neurokan.space.volume import load_volume, save_volume


def main(earlier: Path, record: Path) -> None:
    with recording(record) as result:
        save_volume(image_of(record), fast(load_volume(result.follow(earlier))), space="mni")
