import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from neurokan.evaluation.differences import paired_differences
from neurokan.evaluation.metrics import score
from neurokan.evaluation.tables import breakdowns_table, differences_table, metrics_table
from neurokan.training.runs import Fold, Run


def probabilities(log_odds):
    return special.expit(np.stack([-log_odds, log_odds], axis=1))


def test_the_interval_of_a_paired_difference_covers_the_truth():
    rng, targets, covered = np.random.default_rng(0), np.arange(80) % 2, []
    truth = stats.norm.cdf(1.5 / np.sqrt(2)) - stats.norm.cdf(1 / np.sqrt(2))
    for _ in range(150):
        noise = rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 80).T
        first, second = map(probabilities, noise + np.outer([1.5, 1], targets - 0.5))
        estimates = paired_differences(targets, [first], [second])
        covered.append(estimates["auc"].low <= truth <= estimates["auc"].high)
    assert np.mean(covered) > 0.92
    ours, theirs = score(targets, first), score(targets, second)
    assert {name: one.value for name, one in estimates.items()} == pytest.approx(
        {name: ours[name].value - theirs[name].value for name in ours}
    )
    assert estimates["auc"].high - estimates["auc"].low < 1.2 * (theirs["auc"].high - theirs["auc"].low)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_difference_in_auc_counts_ties_as_half(classes):
    rng, targets = np.random.default_rng(0), np.arange(60) % classes
    first, second = rng.integers(4, size=(2, 60, classes)) / 4
    assert paired_differences(targets, [first], [second])["auc"].value == pytest.approx(
        score(targets, first)["auc"].value - score(targets, second)["auc"].value
    )


def test_two_perfect_models_are_not_certainly_equal():
    targets = np.arange(20) % 2
    estimates = paired_differences(targets, [np.eye(2)[targets]], [np.eye(2)[targets]])
    assert all(low < -0.05 and value == 0 and high > 0.05 for value, low, high in estimates.values())


def test_repeats_are_averaged_as_figures_and_a_group_of_one_class_has_no_auc(tmp_path):
    def run(experiment, *repeats):
        folds = [
            Fold(task="t", classes=["CN", "AD"], number=n, folder=tmp_path / f"{experiment}{n}")
            for n in (1, 2)
        ]
        for fold, log_odds in zip(folds, repeats, strict=True):
            fold.write_predictions(list("abcd"), probabilities(np.array(log_odds)))
        return Run(experiment=experiment, task="t", classes=["CN", "AD"], folds=folds)

    people = {
        "subject": list("abcd"),
        "person": list("abcd"),
        "class": ["CN", "CN", "AD", "AD"],
        "role": "test",
    }
    splits = pd.concat(pd.DataFrame({"task": "t", "fold": n, "repeat": n, **people}) for n in (1, 2))
    runs = [run("mpf-kansc", [-9, -9, 9, 9], [1, 1, -1, -1]), run("other", [-1, 1, -1, 1], [-1, 1, -1, 1])]
    assert list(metrics_table(runs, splits).query("metric == 'auc'")["value"]) == [0.5, 0.5]
    (difference,) = differences_table(runs, splits).query("metric == 'auc'").itertuples()
    assert (difference.value, difference.spread) == (0, pytest.approx(0.7071))
    covariates = pd.DataFrame({"age": [55, 70, 72, 79], "sex": ["male"] * 2 + ["female"] * 2}, list("abcd"))
    groups = breakdowns_table(runs[:1], splits, covariates).set_index(["by", "group", "metric"]).sort_index()
    assert groups.loc[("age", "60 and over", "auc"), "subjects"] == 3
    assert groups["value"]["sex", "male"].isna().to_dict() == {
        **dict.fromkeys(["auc", "balanced_accuracy", "sensitivity", "f1"], True),
        **dict.fromkeys(["accuracy", "specificity"], False),
    }
