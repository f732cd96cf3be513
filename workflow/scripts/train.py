from pathlib import Path

from neurokan.config.settings import Training
from neurokan.tables import read_tsv
from neurokan.training.fold import train_fold
from neurokan.training.runs import Fold
from neurokan.training.volumes import read_stack


def main(fold: Fold, volumes: Path, splits: Path, settings: Training) -> None:
    train_fold(fold, read_stack(volumes), read_tsv(splits), settings)
