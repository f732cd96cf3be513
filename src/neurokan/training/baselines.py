"""What a network has to beat: logistic regression on the voxels, and on age, sex and site alone."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import KernelPCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from neurokan.cohort.covariates import PREDICTORS
from neurokan.files import atomic
from neurokan.space.volume import Array, Volume
from neurokan.training.runs import Fold
from neurokan.training.stack import VolumeStack

_VOXEL_MM, _SMOOTHING_FWHM_MM = 4, 6
_CHUNK = 4096
_INVERSE_PENALTIES = np.logspace(-2, 3, 6)
_INNER_FOLDS = 5


def write_kernel(path: Path, stack: VolumeStack) -> None:
    """The product of every two smoothed scans. It depends on that pair alone, so it fits nothing."""

    def features(volume: Array) -> Array:
        coarse = Volume(volume.astype(np.float32), stack.grid.affine).coarsened(_VOXEL_MM)
        return ndimage.gaussian_filter(coarse.data, _SMOOTHING_FWHM_MM / 2.355 / coarse.grid.voxel_mm).ravel()

    count, size = len(stack.volumes), features(stack.volumes[0]).size
    kernel = np.zeros((count, count))
    with tempfile.TemporaryFile(dir=path.parent) as scratch:
        rows = np.memmap(scratch, np.float32, "w+", shape=(count, size))
        for row, volume in zip(rows, stack.volumes, strict=True):
            row[:] = features(volume)
        for start in range(0, size, _CHUNK):
            part = rows[:, start : start + _CHUNK].astype(float)
            kernel += part @ part.T
    with atomic(path) as scratch_file:
        np.savez(scratch_file, kernel=kernel, subjects=stack.subjects)


def linear_fold(fold: Fold, kernel_file: Path, splits: pd.DataFrame) -> None:
    saved = np.load(kernel_file)
    kernel, subjects = saved["kernel"], pd.Series(saved["subjects"])
    targets = subjects.map(_fitting_targets(fold, splits)).dropna().astype(int)
    tested = subjects[subjects.isin(fold.targets(splits, "test"))]
    # All components are kept, so this is the voxels' own space, turned and centred on the training scans.
    space = KernelPCA(kernel="precomputed", remove_zero_eig=True, eigen_solver="dense")
    features = space.fit_transform(kernel[np.ix_(targets.index, targets.index)])
    scale = np.sqrt(np.mean(features**2) * features.shape[1])
    unseen = (
        space.transform(kernel[np.ix_(tested.index, targets.index)]) / scale if len(tested) else features[:0]
    )
    _fit_and_predict(
        fold, features / scale, targets.to_numpy(), unseen, list(tested), subjects[targets.index]
    )


def covariates_fold(fold: Fold, covariates: pd.DataFrame, splits: pd.DataFrame) -> None:
    targets, tested = pd.Series(_fitting_targets(fold, splits)), list(fold.targets(splits, "test"))
    known = covariates[covariates.columns.intersection(PREDICTORS)]
    numbers = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            make_column_selector(dtype_exclude="number"),
        ),
    )
    features = encoder.fit_transform(known.loc[targets.index])
    unseen = encoder.transform(known.loc[tested]) if tested else features[:0]
    _fit_and_predict(fold, features, targets.to_numpy(), unseen, tested, targets.index.to_series())


def _fitting_targets(fold: Fold, splits: pd.DataFrame) -> dict[str, int]:
    """The penalty is chosen by cross-validation inside these, so the validation subjects count too."""
    return fold.targets(splits, "train") | fold.targets(splits, "validation")


def _fit_and_predict(
    fold: Fold, features: Array, targets: Array, unseen: Array, tested: list[str], subjects: pd.Series
) -> None:
    probabilities = np.zeros((len(unseen), len(fold.classes)))
    present = np.unique(targets)
    if len(present) == 1 or not tested:
        probabilities[:, present[0]] = 1
    else:
        model = LogisticRegression(max_iter=2000)
        if (least := subjects.groupby(targets).nunique().min()) > 1:
            inner = StratifiedGroupKFold(min(_INNER_FOLDS, least)).split(features, targets, subjects)
            model = GridSearchCV(model, {"C": _INVERSE_PENALTIES}, scoring="neg_log_loss", cv=list(inner))
        probabilities[:, present] = model.fit(features, targets).predict_proba(unseen)
    fold.write_predictions(tested, probabilities)
