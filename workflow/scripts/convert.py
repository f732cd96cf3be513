from pathlib import Path

from neurokan.cohort.source import Source
from neurokan.preprocess.records import image_of, recording
from neurokan.preprocess.sources import read_first
from neurokan.space.volume import save_volume


def main(candidates: list[Source], root: Path, record: Path) -> None:
    with recording(record) as result:
        save_volume(image_of(record), read_first(candidates, root, result))
