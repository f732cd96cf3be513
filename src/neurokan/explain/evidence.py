"""How far a ranking of regions, and a difference between the sides, can be believed."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from neurokan.space.volume import Array

TOP = 20
_DRAWS, _ALPHA = 2000, 0.05
_ABOVE_MEDIAN, _SHARE_OF_TOP = 2, 0.5
# Each trained model leans to one side by chance, which no number of subjects averages out.
_BILATERAL = 0.2
_FAINT = 0.25  # of the top score; a pair with less has no ratio worth the name
_SIDE = re.compile(r"(?<![A-Za-z])(L|lh|LH|[Ll]eft|LEFT)(?![A-Za-z])")
_OPPOSITE = {"L": "R", "lh": "rh", "LH": "RH", "left": "right", "Left": "Right", "LEFT": "RIGHT"}


@dataclass(frozen=True)
class Scores:
    """Each region's score in one kind of map."""

    patients: Array
    """(persons, regions)"""
    controls: Array
    """The same, subtracted; without rows where the method takes the patients alone."""
    folds: Array
    """(folds, regions): each fold's own group score."""

    @cached_property
    def value(self) -> Array:
        return self.patients.mean(0) - (self.controls.mean(0) if len(self.controls) else 0)

    @cached_property
    def draws(self) -> Array:
        """A Bayesian bootstrap of the persons in each group."""
        rng = np.random.default_rng(0)
        first, second = (
            rng.dirichlet(np.ones(len(group)), _DRAWS) @ group if len(group) else 0
            for group in (self.patients, self.controls)
        )
        return np.subtract(first, second)

    def corrected_p(self, excess: Array, draws: Array) -> Array:
        """That each `excess` is not above 0, by Bonferroni."""
        if (count := len(self.patients)) < 3:
            return np.ones(len(excess))
        # The bootstrap's variance falls short of the unbiased one by this ratio.
        error = np.maximum(draws.std(0), 1e-12) * np.sqrt((count + 1) / (count - 1))
        return np.minimum(1, len(excess) * stats.t.sf(excess / error, count - 1))


def ranking(scores: Scores, beats_chance: bool) -> pd.DataFrame:
    """A region is `claimed` if the model works, and it stands clearly above the others and near the top."""
    value, fold_ranks = scores.value, _ranks(scores.folds)
    # Regions that tie, as within one cell, could have any of their ranks.
    low, high = (
        np.percentile(stats.rankdata(-scores.draws, tie, axis=-1), at, axis=0, method="nearest").astype(int)
        for tie, at in (("min", 2.5), ("max", 97.5))
    )
    p = scores.corrected_p(value - _ABOVE_MEDIAN * np.median(np.abs(value)), scores.draws)
    rank = _ranks(value)
    table = {
        "score": (value / (np.abs(value).max() or 1)).astype(float).round(5),
        "rank": rank,
        "rank_low": np.minimum(low, rank),
        "rank_high": np.maximum(high, rank),
        "fold_ranks": [", ".join(map(str, own)) for own in fold_ranks.T],
        "agreement": (fold_ranks <= TOP).mean(0).round(2),
        "claimed": beats_chance & (p < _ALPHA) & (value >= _SHARE_OF_TOP * value.max()),
    }
    return pd.DataFrame(table)


def _ranks(values: Array) -> Array:
    return stats.rankdata(-values, "ordinal", axis=-1).astype(int)


def laterality(scores: Scores, names: list[str], claimed: Array) -> pd.DataFrame:
    """(right − left) / (right + left) for each pair.

    A `side` needs a claimed region on it, an index clearly beyond the bilateral band, and every fold's sign.
    """
    mirrors = {name: _SIDE.sub(lambda side: _OPPOSITE[side[0]], name) for name in names}
    pairs = [
        (at, names.index(mirrors[name])) for at, name in enumerate(names) if name != mirrors[name] in names
    ]
    left, right = np.array(pairs, int).reshape(-1, 2).T

    def index(values: Array) -> Array:
        on_left, on_right = np.maximum(values[..., left], 0), np.maximum(values[..., right], 0)
        return (on_right - on_left) / np.maximum(on_right + on_left, _FAINT * np.abs(scores.value).max() or 1)

    value, draws = index(scores.value).astype(float), index(scores.draws)
    low, high = np.percentile(draws, [2.5, 97.5], axis=0) if pairs else ([], [])
    p = np.minimum(1, 2 * scores.corrected_p(np.abs(value) - _BILATERAL, draws))
    steady = (index(scores.folds) * value > 0).all(0)
    found = (p < _ALPHA) & steady & claimed[np.where(value > 0, right, left)]
    table = {
        "left": [names[at] for at in left],
        "right": [names[at] for at in right],
        "index": value,
        "low": low,
        "high": high,
        "p": p,
        "side": np.where(found, np.where(value > 0, "right", "left"), ""),
    }
    return pd.DataFrame(table).round(4)
