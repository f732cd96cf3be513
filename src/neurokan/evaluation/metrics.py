"""Metrics over subjects, with 95% intervals that stay honest on small or perfectly classified cohorts."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, stats
from sklearn.metrics import confusion_matrix, roc_auc_score

from neurokan.space.volume import Array

_DRAWS = 20_000
_Z = stats.norm.ppf(0.975)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def confusion(targets: Array, probabilities: Array) -> Array:
    """Counts, with the true class in rows."""
    return confusion_matrix(targets, probabilities.argmax(1), labels=range(probabilities.shape[1]))


def score(targets: Array, probabilities: Array, independent: int | None = None) -> dict[str, Estimate]:
    """With two classes the second is the positive one; with more, AUC and F1 are means over classes.

    What needs a class that is absent is NaN. The intervals are as wide as for `independent` cases.
    """
    worth = (independent or len(targets)) / len(targets)
    classes = probabilities.shape[1]
    scored = [1] if classes == 2 else np.unique(targets)
    aucs = [
        auc(targets == index, probabilities[:, index], worth) for index in scored if len(set(targets)) > 1
    ]
    estimates = {"auc": Estimate(*map(float, np.mean(aucs or [Estimate(np.nan, np.nan, np.nan)], axis=0)))}

    # Each row of the confusion matrix is drawn from its posterior under Jeffreys' prior on being right.
    counts, rng = confusion(targets, probabilities), np.random.default_rng(0)
    prior = np.where(np.eye(classes), 0.5, 0.5 / (classes - 1))
    draws = (
        np.stack([rng.dirichlet(row, _DRAWS) for row in worth * counts + prior], axis=1)
        * counts.sum(1)[:, None]
    )
    observed = from_confusion(counts[None])
    for metric, drawn in from_confusion(draws).items():
        value, (low, high) = observed[metric].item(), np.percentile(drawn, [2.5, 97.5])
        estimates[metric] = Estimate(value, float(min(low, value)), float(max(high, value)))
    return estimates


def mean_estimates(repeats: list[dict[str, Estimate]]) -> dict[str, Estimate]:
    return {metric: Estimate(*np.mean([one[metric] for one in repeats], axis=0)) for metric in repeats[0]}


def from_confusion(counts: Array) -> dict[str, Array]:
    """Metrics of a stack of confusion matrices, over the classes that have subjects."""
    right, actual, called = counts.diagonal(axis1=1, axis2=2), counts.sum(2), counts.sum(1)
    present = actual[0] > 0
    actual = np.where(present, actual, np.nan)
    recall, f1 = right / actual, 2 * right / (actual + called)
    balanced = recall[:, present].mean(1) if present.sum() > 1 else recall.mean(1)
    metrics = {"accuracy": right.sum(1) / counts.sum((1, 2)), "balanced_accuracy": balanced}
    f1 = np.where(present.sum() > 1, f1, np.nan)
    if len(present) > 2:
        return metrics | {"f1": f1[:, present].mean(1)}
    return metrics | {"sensitivity": recall[:, 1], "specificity": recall[:, 0], "f1": f1[:, 1]}


def auc(positive: Array, scores: Array, worth: float = 1) -> Estimate:
    """A score interval with Hanley and McNeil's variance. Unlike a bootstrap's, it has width at AUC 1."""
    value = float(roc_auc_score(positive, scores))
    pairs, others = positive.sum() * (~positive).sum() * worth**2, len(positive) * worth / 2 - 1

    def excess(truth: float) -> float:
        variance = (
            truth * (1 - truth) * (1 + others * ((1 - truth) / (2 - truth) + truth / (1 + truth))) / pairs
        )
        return abs(truth - value) - _Z * np.sqrt(variance)

    inside = float(np.clip(value, 1e-9, 1 - 1e-9))
    low = optimize.brentq(excess, 0, inside) if value > 0 else 0.0
    high = optimize.brentq(excess, inside, 1) if value < 1 else 1.0
    return Estimate(value, low, high)
