"""What a network has to beat: logistic regression on the images or on covariates, and nearest neighbour."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA, KernelPCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, make_scorer
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from neurokan.cohort.covariates import PREDICTORS
from neurokan.cohort.pixels import stretched
from neurokan.files import atomic
from neurokan.space.volume import Array, Volume
from neurokan.training.runs import Fold, split_unit
from neurokan.training.stack import Stack

_VOXEL_MM, _SMOOTHING_FWHM_MM = 4, 6
_CHUNK = 4096
_INVERSE_PENALTIES = np.logspace(-2, 3, 6)
_INNER_FOLDS = 5
_THUMBNAIL, _PIXEL_COMPONENTS = 56, 256


def write_kernel(path: Path, stack: Stack) -> None:
    """The product of every two smoothed scans. It depends on that pair alone, so it fits nothing."""

    def features(volume: Array) -> Array:
        coarse = Volume(volume.astype(np.float32), stack.grid.affine).coarsened(_VOXEL_MM)
        return ndimage.gaussian_filter(coarse.data, _SMOOTHING_FWHM_MM / 2.355 / coarse.grid.voxel_mm).ravel()

    count, size = len(stack.data), features(stack.data[0]).size
    kernel = np.zeros((count, count))
    with tempfile.TemporaryFile(dir=path.parent) as scratch:
        rows = np.memmap(scratch, np.float32, "w+", shape=(count, size))
        for row, volume in zip(rows, stack.data, strict=True):
            row[:] = features(volume)
        for start in range(0, size, _CHUNK):
            part = rows[:, start : start + _CHUNK].astype(float)
            kernel += part @ part.T
    with atomic(path) as scratch_file:
        np.savez(scratch_file, kernel=kernel, subjects=stack.subjects, images=stack.names(range(count))[1])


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
    found = _regression(fold, features / scale, targets.to_numpy(), unseen, subjects[targets.index])
    fold.write_predictions(list(tested), found, list(saved["images"][tested.index]))


def pixels_fold(fold: Fold, stack: Stack, splits: pd.DataFrame, nearest: bool) -> None:
    """On slices, shrunk: the linear model, or the class of the nearest training slice."""
    unit = split_unit(splits)
    known = fold.targets(splits, "train", unit) if nearest else _fitting_targets(fold, splits, unit)
    fitted, tested = stack.rows(known, unit), list(stack.rows(fold.targets(splits, "test", unit), unit))
    rows, targets = [*fitted, *tested], np.array([*fitted.values()])
    pixels = np.array([stretched(stack.data[row].astype(np.float32), _THUMBNAIL).ravel() for row in rows])
    if nearest:
        model = KNeighborsClassifier(1).fit(pixels[: len(fitted)], targets)
        found = np.eye(len(fold.classes))[model.predict(pixels[len(fitted) :]) if tested else []]
    else:
        space = PCA(min(_PIXEL_COMPONENTS, len(fitted)), random_state=0).fit(pixels[: len(fitted)])
        features = space.transform(pixels).astype(float) / np.sqrt(space.explained_variance_.sum())
        seen, unseen = np.split(features, [len(fitted)])
        found = _regression(
            fold,
            seen,
            targets,
            unseen,
            pd.Series([*fitted] if unit == "image" else stack.names([*fitted])[0]),
        )
    subjects, images = stack.names(tested)
    fold.write_predictions(subjects, found, images)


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
    fold.write_predictions(
        tested, _regression(fold, features, targets.to_numpy(), unseen, targets.index.to_series())
    )


def _fitting_targets(fold: Fold, splits: pd.DataFrame, by: str = "subject") -> dict[str, int]:
    """The penalty is chosen by cross-validation inside these, so the validation subjects count too."""
    return fold.targets(splits, "train", by) | fold.targets(splits, "validation", by)


def _regression(fold: Fold, features: Array, targets: Array, unseen: Array, subjects: pd.Series) -> Array:
    probabilities = np.zeros((len(unseen), len(fold.classes)))
    present = np.unique(targets)
    if len(present) == 1 or not len(unseen):
        probabilities[:, present[0]] = 1
    else:
        model = LogisticRegression(max_iter=2000)
        # A class of one subject is always among the inner training folds, so that each knows every class.
        sizes = subjects.groupby(targets).nunique()
        lone, rest = (np.flatnonzero((sizes[targets] > 1) == several) for several in (False, True))
        if (sizes > 1).sum() > 1:
            splitter = StratifiedGroupKFold(min(_INNER_FOLDS, sizes[sizes > 1].min()))
            parts = splitter.split(rest, targets[rest], subjects.iloc[rest])
            inner = [(np.r_[rest[fitted], lone], rest[held]) for fitted, held in parts]
            loss = make_scorer(
                log_loss, response_method="predict_proba", greater_is_better=False, labels=present
            )
            model = GridSearchCV(model, {"C": _INVERSE_PENALTIES}, scoring=loss, cv=inner)
        probabilities[:, present] = model.fit(features, targets).predict_proba(unseen)
    return probabilities
