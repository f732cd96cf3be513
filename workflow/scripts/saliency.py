from pathlib import Path

from neurokan.explain.maps import explain_fold
from neurokan.tables import read_tsv
from neurokan.training.runs import Fold
from neurokan.training.stack import read_stack


def main(fold: Fold, volumes: Path, splits: Path, device: str) -> None:
    explain_fold(fold, read_stack(volumes), read_tsv(splits), device)
