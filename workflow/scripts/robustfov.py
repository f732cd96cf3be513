from pathlib import Path

from neurokan.preprocess.derivatives import Derivatives
from neurokan.preprocess.fsl import robustfov
from neurokan.preprocess.pictures import pictured_if_refused
from neurokan.preprocess.records import image_of, recording
from neurokan.space.volume import load_volume, save_volume


def main(scan: str, derivatives: Path, earlier: Path, record: Path) -> None:
    picture = Derivatives(derivatives, scan).raw_picture
    with recording(record, picture) as result:
        whole = load_volume(result.follow(earlier))
        with pictured_if_refused(whole, picture, result):
            save_volume(image_of(record), robustfov(whole, result))
