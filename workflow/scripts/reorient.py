from pathlib import Path

from neurokan.preprocess.fsl import fslreorient2std
from neurokan.preprocess.records import image_of, recording
from neurokan.space.volume import load_volume, save_volume


def main(earlier: Path, record: Path) -> None:
    with recording(record) as result:
        save_volume(image_of(record), fslreorient2std(load_volume(result.follow(earlier))))
