import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from neurokan.evaluation.metrics import auc, score
from neurokan.training.runs import Fold, Run


@pytest.mark.parametrize("classes", [2, 4])
def test_values_are_scikit_learns(classes):
    rng = np.random.default_rng(classes)
    targets = rng.integers(classes, size=90)
    probabilities = np.stack([rng.dirichlet(1 + np.eye(classes)[target]) for target in targets])
    called, binary = probabilities.argmax(1), classes == 2
    expected = {
        "auc": metrics.roc_auc_score(
            targets, probabilities[:, 1] if binary else probabilities, multi_class="ovr"
        ),
        "accuracy": metrics.accuracy_score(targets, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(targets, called),
        "f1": metrics.f1_score(targets, called, average="binary" if binary else "macro"),
    }
    if binary:
        expected["specificity"], expected["sensitivity"] = metrics.recall_score(targets, called, average=None)
    estimates = score(targets, probabilities)
    assert {name: estimate.value for name, estimate in estimates.items()} == pytest.approx(expected)
    assert all(low < value < high for value, low, high in estimates.values())


def test_a_perfect_score_on_few_subjects_is_not_certain():
    targets = np.arange(20) % 2
    estimates = score(targets, np.eye(2)[targets])
    assert all(value == high == 1 and 0.7 < low < 0.95 for value, low, high in estimates.values())
    assert estimates["sensitivity"].low == pytest.approx(stats.beta.ppf(0.025, 10.5, 0.5), abs=0.01)


@pytest.mark.parametrize(("controls", "patients", "gap"), [(15, 15, 0), (15, 15, 2), (60, 20, 1)])
def test_the_auc_interval_covers_the_truth(controls, patients, gap):
    rng, positive = np.random.default_rng(0), np.arange(controls + patients) >= controls
    estimates = [auc(positive, rng.normal(gap * positive)) for _ in range(400)]
    truth = stats.norm.cdf(gap / np.sqrt(2))
    assert 0.92 < np.mean([low <= truth <= high for _, low, high in estimates]) < 0.995


def test_two_ids_of_one_person_are_scored_once(tmp_path):
    fold = Fold(task="t", classes=["CN", "AD"], number=1, folder=tmp_path)
    fold.predictions.write_text("subject\tp_CN\tp_AD\na1\t0.2\t0.8\na2\t0.4\t0.6\nb\t1\t0\n")
    people = {"subject": ["b", "a1", "a2"], "person": ["b", "a1", "a1"], "class": ["CN", "AD", "AD"]}
    splits = pd.DataFrame({"task": "t", "fold": 1, "repeat": 1, "role": "test", **people})
    run = Run(experiment="e", task="t", classes=fold.classes, folds=[fold])
    tested = run.out_of_fold(splits)
    assert list(tested["target"]) == [1, 0]
    np.testing.assert_allclose(tested[run.columns], [[0.3, 0.7], [1, 0]])
