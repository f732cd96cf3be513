"""The files of one fold, and the folds of one experiment on one task."""

import shutil
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from neurokan.tables import read_tsv


class Fold(BaseModel):
    task: str
    classes: list[str]
    number: int
    folder: Path

    @property
    def weights(self) -> Path:
        return self.folder / "weights.safetensors"

    @property
    def history(self) -> Path:
        return self.folder / "history.tsv"

    @property
    def predictions(self) -> Path:
        return self.folder / "predictions.tsv"

    @property
    def about(self) -> Path:
        return self.folder / "about.json"

    @property
    def saliency(self) -> Path:
        return self.folder / "saliency.npz"

    def members(self, splits: pd.DataFrame, role: str) -> pd.DataFrame:
        """The subjects that have this role here, with their `person` and their class index, `target`."""
        rows = splits[(splits["task"] == self.task) & (splits["fold"].astype(int) == self.number)]
        rows = rows[rows["role"] == role]
        return rows.assign(target=rows["class"].map(self.classes.index))

    def targets(self, splits: pd.DataFrame, role: str) -> dict[str, int]:
        return self.members(splits, role).set_index("subject")["target"].to_dict()


class Run(BaseModel):
    experiment: str
    task: str
    classes: list[str]
    folds: list[Fold]

    @property
    def folder(self) -> Path:
        return self.folds[0].folder.parent

    @property
    def saliency_map(self) -> Path:
        return self.folder / "saliency.nii.gz"

    def remove_other_folds(self) -> None:
        """Left by a run with more folds, they belong to no split that still exists."""
        for folder in set(self.folder.glob("fold-*")) - {fold.folder for fold in self.folds}:
            if folder.name.removeprefix("fold-").isdigit():
                shutil.rmtree(folder)

    def out_of_fold(self, splits: pd.DataFrame) -> pd.DataFrame:
        """Each person once: `target`, and the probabilities from the fold that held them out."""
        columns = [f"p_{name}" for name in self.classes]
        tested = pd.concat(
            fold.members(splits, "test").merge(read_tsv(fold.predictions, columns), on="subject")
            for fold in self.folds
        )
        return tested.groupby(["person", "target"])[columns].mean().reset_index("target")
