from pathlib import Path
from typing import Any

from neurokan.cohort.index import read_index
from neurokan.preprocess.usable import usable_scans
from neurokan.tables import write_tsv
from neurokan.training.splits import make_splits


def main(index_file: Path, qc: Path, settings: dict[str, Any], by_image: bool, splits: Path) -> None:
    index, usable = read_index(index_file), usable_scans(qc)
    labelled = usable.assign(label=usable["subject"].map(index.labels))
    write_tsv(splits, make_splits(labelled, index.tasks, **settings, by_image=by_image and index.slices))
