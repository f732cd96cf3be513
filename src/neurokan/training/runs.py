"""The files of one fold, and the folds of one experiment on one task."""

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

    def targets(self, splits: pd.DataFrame, role: str) -> dict[str, int]:
        """The class index of each subject that has this role here."""
        rows = splits[(splits["task"] == self.task) & (splits["fold"].astype(int) == self.number)]
        rows = rows[rows["role"] == role]
        return dict(zip(rows["subject"], map(self.classes.index, rows["class"]), strict=True))


class Run(BaseModel):
    experiment: str
    task: str
    classes: list[str]
    folds: list[Fold]

    def saliency_map(self, folder: Path) -> Path:
        return folder / f"{self.experiment}_{self.task}.nii.gz"

    def out_of_fold(self, splits: pd.DataFrame) -> pd.DataFrame:
        """Each subject once: `target`, and the probabilities from the fold that held it out."""
        columns = [f"p_{name}" for name in self.classes]
        parts = []
        for fold in self.folds:
            table = read_tsv(fold.predictions, columns).set_index("subject")[columns]
            parts.append(table.assign(target=pd.Series(fold.targets(splits, "test"))))
        return pd.concat(parts)
