from pathlib import Path

from neurokan.tables import read_tsv
from neurokan.training.fold import Recipe, train_fold
from neurokan.training.runs import Fold
from neurokan.training.stack import read_stack


def main(
    fold: Fold, volumes: Path, splits: Path, recipe: Recipe, sources: list[Fold], folder: Path | None
) -> None:
    train_fold(fold, read_stack(volumes), read_tsv(splits), recipe, sources, folder)
