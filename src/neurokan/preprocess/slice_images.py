"""All that slice images need before training: to be readable."""

import hashlib
from pathlib import Path

from neurokan.cohort.index import Scan
from neurokan.cohort.pixels import read_pixels
from neurokan.errors import ScanError
from neurokan.preprocess.records import Record


def check_slice(scan: Scan, root: Path) -> Record:
    try:
        pixels = read_pixels(root, scan.candidates[0].places[0])
    except ScanError as error:
        return Record(reason=str(error))
    return Record(source_sha256=hashlib.sha256(pixels.tobytes()).hexdigest())
