"""The files of one fold, and the folds of one experiment on one task."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from neurokan.space.volume import Array
from neurokan.tables import read_tsv, write_tsv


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

    @property
    def columns(self) -> list[str]:
        return [f"p_{name}" for name in self.classes]

    def _rows(self, splits: pd.DataFrame) -> pd.DataFrame:
        return splits[(splits["task"] == self.task) & (splits["fold"].astype(int) == self.number)]

    def repeat(self, splits: pd.DataFrame) -> int:
        return int(self._rows(splits)["repeat"].iloc[0])

    def members(self, splits: pd.DataFrame, role: str) -> pd.DataFrame:
        """The subjects that have this role here, with their `person` and their class index, `target`."""
        rows = self._rows(splits)
        rows = rows[rows["role"] == role]
        return rows.assign(target=rows["class"].map(self.classes.index).astype(int))

    def targets(self, splits: pd.DataFrame, role: str) -> dict[str, int]:
        return self.members(splits, role).set_index("subject")["target"].to_dict()

    def write_predictions(self, subjects: list[str], probabilities: Array) -> None:
        """A row for each subject, from one for each of their scans."""
        table = (
            pd.DataFrame(probabilities, columns=self.columns)
            .groupby(pd.Index(subjects, name="subject"))
            .mean()
        )
        table.insert(0, "predicted", np.array(self.classes)[table.to_numpy().argmax(1)])
        write_tsv(self.predictions, table.reset_index())

    def tested(self, splits: pd.DataFrame) -> pd.DataFrame:
        return self.members(splits, "test").merge(read_tsv(self.predictions, self.columns), on="subject")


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

    @property
    def columns(self) -> list[str]:
        return self.folds[0].columns

    def out_of_fold(self, splits: pd.DataFrame) -> pd.DataFrame:
        """Each person once in each `repeat`: `target`, and probabilities from the fold that held them out."""
        tested = pd.concat(fold.tested(splits) for fold in self.folds).astype({"repeat": int})
        summary = {"subject": "first", **dict.fromkeys(self.columns, "mean")}
        return tested.groupby(["repeat", "person", "target"], as_index=False).agg(summary)
