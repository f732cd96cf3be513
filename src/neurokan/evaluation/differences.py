"""How two models differ on the same subjects."""

from collections.abc import Sequence

import numpy as np

from neurokan.evaluation.metrics import Estimate, from_confusion
from neurokan.space.volume import Array

_DRAWS = 2000
_PRIOR_SUBJECTS = 0.5


def paired_differences(
    targets: Array, firsts: Sequence[Array], seconds: Sequence[Array]
) -> dict[str, Estimate]:
    """Each metric of the first model less the second's; both are given as probabilities for each repeat.

    The interval is a Bayesian bootstrap of subjects within classes. For each model, half a subject whom only
    it gets right joins each class, so that two perfect models are not certainly equal.
    """
    classes, present = firsts[0].shape[1], np.unique(targets)
    right, wrong = np.eye(classes)[present], np.eye(classes)[(present + 1) % classes]
    padded = np.concatenate([targets, present, present])
    real = np.arange(len(padded)) < len(targets)
    weights = np.random.default_rng(0).gamma(np.where(real, 1, _PRIOR_SUBJECTS), size=(_DRAWS, len(padded)))
    for target in present:
        own = padded == target
        weights[:, own] *= (targets == target).sum() / weights[:, own].sum(1, keepdims=True)
    weights[0] = real  # the observed value

    def mean_metrics(repeats: Sequence[Array], *prior: Array) -> dict[str, Array]:
        each = [_weighted(padded, np.concatenate([one, *prior]), weights) for one in repeats]
        return {metric: np.mean([one[metric] for one in each], axis=0) for metric in each[0]}

    first, second = mean_metrics(firsts, right, wrong), mean_metrics(seconds, wrong, right)
    estimates = {}
    for metric in first:
        value, *drawn = first[metric] - second[metric]
        low, high = np.percentile(drawn, [2.5, 97.5])
        estimates[metric] = Estimate(float(value), float(min(low, value)), float(max(high, value)))
    return estimates


def _weighted(targets: Array, probabilities: Array, weights: Array) -> dict[str, Array]:
    """The metrics under each row of `weights`."""
    classes = probabilities.shape[1]
    scored = [1] if classes == 2 else np.unique(targets)
    aucs = [_weighted_auc(targets == target, probabilities[:, target], weights) for target in scored]
    cells = np.eye(classes**2)[targets * classes + probabilities.argmax(1)]
    return {"auc": np.mean(aucs, axis=0), **from_confusion((weights @ cells).reshape(-1, classes, classes))}


def _weighted_auc(positive: Array, scores: Array, weights: Array) -> Array:
    """A positive beats the weight of the negatives below it, and half of that which ties with it."""
    negatives = np.flatnonzero(~positive)[scores[~positive].argsort()]
    below = np.pad(weights.take(negatives, axis=1).cumsum(1), [(0, 0), (1, 0)])
    own = weights.compress(positive, axis=1)
    wins = (
        np.vecdot(own, below.take(scores[negatives].searchsorted(scores[positive], side), axis=1))
        for side in ("left", "right")
    )
    return sum(wins) / 2 / own.sum(1) / below[:, -1]
