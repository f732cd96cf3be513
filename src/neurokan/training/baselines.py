"""What a network has to beat: logistic regression on the images or on covariates, and nearest neighbour."""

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
from neurokan.space.volume import Array, Volume
from neurokan.training.runs import Fold, split_unit
from neurokan.training.stack import Stack, save_stack

_VOXEL_MM, _SMOOTHING_FWHM_MM = 4, 6
_CHUNK, _LANDMARKS = 2048, 2000
_INVERSE_PENALTIES = np.logspace(-2, 3, 6)
_INNER_FOLDS = 5
_THUMBNAIL, _PIXEL_COMPONENTS = 56, 256


def write_smoothed(path: Path, stack: Stack) -> None:
    """The linear model's voxels. Each scan's depend on it alone, so this fits nothing."""

    def smoothed(volume: Array) -> Volume:
        coarse = Volume(volume.astype(np.float32), stack.grid.affine).coarsened(_VOXEL_MM)
        sigma = _SMOOTHING_FWHM_MM / 2.355 / coarse.grid.voxel_mm
        return coarse.with_data(ndimage.gaussian_filter(coarse.data, sigma))

    rows = (smoothed(volume).data for volume in stack.data)
    save_stack(path, stack.subjects, stack.images, smoothed(stack.data[0]).grid, rows)


def linear_fold(fold: Fold, smoothed: Stack, splits: pd.DataFrame, landmarks: int = _LANDMARKS) -> None:
    """In the space that up to `landmarks` training scans span, which keeps the cost linear in the scans.

    With no more training scans than that, this is the regression on the voxels themselves, turned.
    """
    fitted = smoothed.rows(_fitting_targets(fold, splits))
    tested = list(smoothed.rows(fold.targets(splits, "test")))
    spanning = np.sort(np.random.default_rng(0).permutation(len(fitted))[:landmarks])
    kernel = _products(smoothed, [*fitted, *tested], spanning)
    space = KernelPCA(kernel="precomputed", remove_zero_eig=True, eigen_solver="dense").fit(kernel[spanning])
    seen, unseen = np.split(space.transform(kernel), [len(fitted)])
    scale = np.linalg.norm(seen) / np.sqrt(len(seen))
    groups, targets = pd.Series(smoothed.names([*fitted])[0]), np.array([*fitted.values()])
    subjects, images = smoothed.names(tested)
    fold.write_predictions(subjects, _regression(fold, seen / scale, targets, unseen / scale, groups), images)


def _products(stack: Stack, rows: list[int], among: Array) -> Array:
    """Of each of these rows with some `among` them. Only a few voxels of each are in memory at a time."""
    voxels, products = stack.data.reshape(len(stack.data), -1), np.zeros((len(rows), len(among)))
    for start in range(0, voxels.shape[1], _CHUNK):
        part = voxels[rows, start : start + _CHUNK]
        part = part.compress(part[among].any(0), axis=1).astype(float)  # the background adds nothing
        products += part @ part[among].T
    return products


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
