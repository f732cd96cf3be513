import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurokan.cohort.tasks import Task
from neurokan.errors import InputError
from neurokan.training.splits import make_splits

TASKS = {"task": Task(class_of={label: label for label in "abc"}, classes=list("abc"))}


def cohort(*sizes):
    rows = [(f"{label}{n}", label) for label, size in zip("abc", sizes, strict=False) for n in range(size)]
    return pd.DataFrame(rows, columns=["subject", "label"]).assign(
        source_sha256=lambda table: table["subject"]
    )


@given(st.integers(4, 30), st.integers(4, 30), st.integers(0, 3), st.integers(2, 8), st.integers(0, 99))
def test_each_subject_is_tested_once_in_even_stratified_folds(a, b, c, folds, seed):
    scans = cohort(a, b, c)
    repeats = scans.head(3).assign(source_sha256=lambda table: table["source_sha256"] + " again")
    splits = make_splits(pd.concat([scans, repeats]), TASKS, folds, 0.15, seed)
    for _, fold in splits.groupby("fold"):
        assert sorted(fold["subject"]) == sorted(scans["subject"])
        for role in ("train", "validation"):
            assert {"a", "b"} <= set(fold[fold["role"] == role]["class"])
    tested = splits[splits["role"] == "test"]
    assert sorted(tested["subject"]) == sorted(scans["subject"])
    counts = pd.crosstab(tested["fold"], tested["class"], margins=True).drop("All")
    assert len(counts) == folds
    assert (counts.max() - counts.min() <= 1).all()


def test_the_seed_decides_and_the_row_order_does_not():
    def roles(scans, seed):
        return make_splits(scans, TASKS, 3, 0.2, seed).set_index(["fold", "subject"])["role"].to_dict()

    assert roles(cohort(9, 9), 0) == roles(cohort(9, 9)[::-1], 0) != roles(cohort(9, 9), 1)


@pytest.mark.parametrize(
    "twins",
    [
        [("x", "same"), ("y", "same")],
        [("sub-01_ses-1_T1w", "1"), ("sub-01_ses-2_T1w", "2"), ("sub-01", "3")],
        [("ADNI_002_S_0295_bl", "1"), ("002_S_0295_m12", "2")],
        [("OAS1_0061_MR1", "1"), ("OAS1_0061_MR2", "2")],
    ],
)
def test_one_person_under_two_ids_has_one_role(twins):
    extra = pd.DataFrame(twins, columns=["subject", "source_sha256"]).assign(label="a")
    for seed in range(4):
        splits = make_splits(pd.concat([cohort(6, 6), extra]), TASKS, 4, 0.2, seed)
        assert (splits[splits["subject"].isin(extra["subject"])].groupby("fold")["role"].nunique() == 1).all()


@pytest.mark.parametrize(("sizes", "folds", "message"), [((9, 3), 2, "has 9 a, 3 b"), ((4, 4), 9, "Lower")])
def test_too_few_subjects_is_a_clear_error(sizes, folds, message):
    with pytest.raises(InputError, match=message):
        make_splits(cohort(*sizes), TASKS, folds, 0.15, 0)
