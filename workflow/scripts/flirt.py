from pathlib import Path

from neurokan.preprocess.fsl import flirt
from neurokan.preprocess.records import image_of, recording
from neurokan.space.volume import load_volume, save_volume


def main(earlier: Path, record: Path) -> None:
    with recording(record) as result:
        registered, to_template = flirt(load_volume(result.follow(earlier)))
        save_volume(image_of(record), registered, space="mni")
        result.to_template = to_template.tolist()
