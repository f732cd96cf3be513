"""The files of one fold, and the folds of one experiment on one task."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from neurokan.space.volume import Array
from neurokan.tables import read_tsv, write_tsv


def split_unit(splits: pd.DataFrame) -> str:
    """What has a role: a subject or, under the protocol of KARNet's paper, an image."""
    return "image" if "image" in splits else "subject"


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
    def image_predictions(self) -> Path:
        return self.folder / "image_predictions.tsv"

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

    def targets(self, splits: pd.DataFrame, role: str, by: str = "subject") -> dict[str, int]:
        return self.members(splits, role).set_index(by)["target"].to_dict()

    def write_predictions(
        self, subjects: list[str], probabilities: Array, images: list[str] | str = ""
    ) -> None:
        """From a row for each image. A subject's probabilities are the mean of theirs."""

        def write(path: Path, table: pd.DataFrame) -> None:
            table.insert(0, "predicted", np.array(self.classes)[table.to_numpy().argmax(1)])
            write_tsv(path, table.reset_index())

        names = pd.MultiIndex.from_frame(pd.DataFrame({"subject": subjects, "image": images}))
        table = pd.DataFrame(probabilities, names, self.columns)
        write(self.predictions, table.groupby("subject").mean())
        write(self.image_predictions, table)

    def tested(self, splits: pd.DataFrame, by_image: bool = False) -> pd.DataFrame:
        members = (
            self.members(splits, "test").drop(columns="image", errors="ignore").drop_duplicates("subject")
        )
        predictions = read_tsv(self.image_predictions if by_image else self.predictions, self.columns)
        return members.merge(predictions, on="subject").astype({"repeat": int})


class Run(BaseModel):
    experiment: str
    task: str
    classes: list[str]
    folds: list[Fold]
    slices: bool = False
    """It predicts each slice."""

    @property
    def folder(self) -> Path:
        return self.folds[0].folder.parent

    @property
    def saliency_map(self) -> Path:
        return self.folder / "saliency.nii.gz"

    @property
    def examples(self) -> Path:
        return self.folder / "examples.npz"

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
        tested = pd.concat(fold.tested(splits) for fold in self.folds)
        summary = {"subject": "first", **dict.fromkeys(self.columns, "mean")}
        return tested.groupby(["repeat", "person", "target"], as_index=False).agg(summary)

    def images_out_of_fold(self, splits: pd.DataFrame) -> pd.DataFrame:
        return pd.concat((fold.tested(splits, by_image=True) for fold in self.folds), ignore_index=True)


def main_runs(runs: Sequence[Run]) -> dict[str, Run]:
    """By task. The main model's run comes first in each."""
    return {run.task: next(first for first in runs if first.task == run.task) for run in runs}
