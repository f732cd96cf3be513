"""Tell whose slices are whose from their pixels alone.

Neighbouring slices of one brain share their fine pattern of folds, and other brains do not. So linking
similar images gives the same groups over a wide range of thresholds, and that plateau is the evidence.
Parts of people would give a plateau too, so each group must also hold the views that the others hold.
"""

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from neurokan.cohort.layouts.image import Image
from neurokan.cohort.pixels import read_pixels, stretched
from neurokan.cohort.tasks import MIN_SUBJECTS, label_key, stage_named
from neurokan.errors import ScanError
from neurokan.space.volume import Array

MAX_IMAGES = 20_000
_SIZE, _COARSE_SIGMA = 64, 2
_THRESHOLDS = np.linspace(0.4, 0.9, 51)
_PLATEAU_STEPS = 10
_COPY = 0.97  # above this, two images are one slice
_PART, _PARTS = 2.1, 0.1  # real whole people are near 1.4 in incompleteness, and halves near 2.6
_DRIFT, _STRAYS = 0.02, 0.05  # of the groups over the plateau, and of the images


class Untrustworthy(Exception):
    """Why the images' likeness cannot tell whose they are."""


def group_by_likeness(images: list[Image]) -> tuple[dict[str, str], dict[str, str]]:
    """The subject of each path that has one, and the fault of each that cannot be read."""
    if len(images) > MAX_IMAGES:
        raise Untrustworthy(f"there are over {MAX_IMAGES:,} images")
    thumbnails, faults = [], {}
    for image in images:
        try:
            pixels = read_pixels(image.files[0].root, image.source().places[0])
            thumbnails.append(stretched(pixels / pixels.mean(), _SIZE))
        except ScanError as error:
            faults[image.path] = str(error)
    if len(readable := [image for image in images if image.path not in faults]) < 2 * MIN_SUBJECTS:
        raise Untrustworthy(f"only {len(readable)} images can be read")

    tree = hierarchy.linkage(_distances(np.array(thumbnails)), "single")
    groups = _on_plateau(tree)
    if groups is None:
        raise Untrustworthy(
            "the groups change with the threshold, as they do when slices are missing or augmented"
        )
    labels = [stage_named(image.label) or label_key(image.label) or None for image in readable]
    table = pd.DataFrame({"path": [image.path for image in readable], "label": labels, "group": groups})
    table["slice"] = hierarchy.fcluster(tree, 1 - _COPY, "distance")
    counts = table.groupby("group")[["slice", "label"]].transform("nunique")
    if (alone := counts["slice"] == 1).mean() > _STRAYS:
        raise Untrustworthy(f"{alone.sum()} of {len(table)} images have no neighbouring slice")
    if (mixed := counts["label"] > 1).mean() > _STRAYS:
        raise Untrustworthy(f"{mixed.sum()} of {len(table)} images fall into groups of several classes")
    kept = table[~alone]
    if (_incompleteness(np.array(thumbnails)[~alone], kept) > _PART).mean() > _PARTS:
        raise Untrustworthy("the groups show different views, as parts of people or altered copies do")
    numbers = pd.factorize(kept["group"])[0] + 1
    return {path: f"group-{number:04d}" for path, number in zip(kept["path"], numbers, strict=True)}, faults


def _incompleteness(thumbnails: Array, table: pd.DataFrame) -> Array:
    """For each group: how far its classmates' slices are from its nearest, as a multiple of the usual."""
    views = thumbnails.reshape(-1, _SIZE // 2, 2, _SIZE // 2, 2).mean((2, 4))
    views = _fine(views).reshape(len(views), -1)
    views /= np.linalg.norm(views, axis=1, keepdims=True)
    groups, label = table["group"].to_numpy(), pd.factorize(table.groupby("group")["label"].first())[0]
    nearest = pd.DataFrame({one: 1 - (views @ views[groups == one].T).max(1) for one in np.unique(groups)})
    gaps = (
        nearest.groupby(groups).quantile(0.9).mask(np.eye(len(label), dtype=bool) | (label[:, None] != label))
    )
    return gaps.div(gaps.quantile(0.1, axis=1), axis=0).quantile(0.75).to_numpy()


def _fine(images: Array) -> Array:
    return images - ndimage.gaussian_filter(images, (0, _COARSE_SIGMA, _COARSE_SIGMA))


def _distances(thumbnails: Array) -> Array:
    """One less the correlation of what is fine and individual in two images, either way round."""
    fine = _fine(thumbnails)
    # A symmetric mean leaves a mirrored copy the mirror image of its original.
    fine -= (fine.mean(0) + fine.mean(0)[:, ::-1]) / 2
    fine /= np.maximum(np.linalg.norm(fine, axis=(1, 2), keepdims=True), 1e-12)
    # With s the symmetric part and a the rest, the two correlations are s·s ± a·a.
    left, right = fine[..., : _SIZE // 2], fine[..., : _SIZE // 2 - 1 : -1]
    even, odd = (part.reshape(len(fine), -1) for part in (left + right, left - right))
    likeness = squareform(even @ even.T, checks=False) + np.abs(squareform(odd @ odd.T, checks=False))
    return np.maximum(0, 1 - likeness / 2)


def _on_plateau(tree: Array) -> Array | None:
    """The groups where the count is steadiest, at its loose end: joining two people leaks nothing."""
    counts = 1 + (tree[:, 2] > 1 - _THRESHOLDS[:, None]).sum(1)
    loose, strict = counts[:-_PLATEAU_STEPS], counts[_PLATEAU_STEPS:]
    drift = np.where(loose >= MIN_SUBJECTS, strict / loose - 1, np.inf)
    steady = drift <= _DRIFT
    if not steady.any():
        return None
    # A later plateau would be one of copies, or of parts of people.
    first = steady.argmax()
    best = first + drift[first : first + _PLATEAU_STEPS].argmin()
    return hierarchy.fcluster(tree, 1 - _THRESHOLDS[best], "distance")
