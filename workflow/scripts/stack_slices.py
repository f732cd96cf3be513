from pathlib import Path

from neurokan.cohort.index import read_index
from neurokan.config.settings import Slices
from neurokan.preprocess.usable import usable_scans
from neurokan.training.slices import stack_cuts, stack_pictures


def main(index_file: Path, qc: Path, root: Path, settings: Slices, scaling: str, stack: Path) -> None:
    if (index := read_index(index_file)).slices:
        stack_pictures(stack, usable_scans(qc), index, root, settings.size, scaling)
    else:
        stack_cuts(stack, usable_scans(qc), qc.parent, settings, scaling)
