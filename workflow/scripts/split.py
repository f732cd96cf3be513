from pathlib import Path

from neurokan.cohort.index import read_index
from neurokan.preprocess.summary import usable_scans
from neurokan.tables import read_tsv, write_tsv
from neurokan.training.splits import make_splits


def main(
    index_file: Path, scans: Path, qc: Path, folds: int, validation_share: float, seed: int, splits: Path
) -> None:
    usable = usable_scans(qc).merge(read_tsv(scans)[["subject", "image", "label"]])
    write_tsv(splits, make_splits(usable, read_index(index_file).tasks, folds, validation_share, seed))
