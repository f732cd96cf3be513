from pathlib import Path

from neurokan.tables import read_tsv
from neurokan.training.fold import train_fold
from neurokan.training.networks import Recipe
from neurokan.training.runs import Fold
from neurokan.training.stack import read_stack


def main(
    fold: Fold,
    stack: Path,
    splits: Path,
    recipe: Recipe,
    sources: list[Fold],
    folder: Path | None,
    pretrained: dict[str, Path],
    code: str,
) -> None:
    train_fold(fold, read_stack(stack), read_tsv(splits), recipe, sources, folder, pretrained, code)
