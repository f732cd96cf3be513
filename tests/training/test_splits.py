import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurokan.cohort.given_folds import with_given_folds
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
        [("sub-01_baseline", "1"), ("sub-01_m12", "2"), ("sub-01_2019", "3")],
        [("OAS30001_MR_d0129", "1"), ("OAS30001_MR_d0757", "2")],
    ],
)
def test_one_person_under_two_ids_has_one_role(twins):
    extra = pd.DataFrame(twins, columns=["subject", "source_sha256"]).assign(label="a")
    for seed in range(4):
        splits = make_splits(pd.concat([cohort(6, 6), extra]), TASKS, 4, 0.2, seed)
        assert (splits[splits["subject"].isin(extra["subject"])].groupby("fold")["role"].nunique() == 1).all()


@pytest.mark.parametrize(("sizes", "folds", "message"), [((9, 0), 2, "has 9 a, 0 b"), ((4, 4), 9, "Lower")])
def test_too_few_subjects_is_a_clear_error(sizes, folds, message):
    with pytest.raises(InputError, match=message):
        make_splits(cohort(*sizes), TASKS, folds, 0.15, 0)


def supplied(scans, tmp_path, text=None, leave_out=None, **options):
    if text:
        (tmp_path / "splits.csv").write_text(text)
    tasks = with_given_folds(TASKS, scans, text and tmp_path / "splits.csv", leave_out)
    return make_splits(scans, tasks, 5, 0.2, 0, **options)


def held_out(splits):
    return [set(fold["subject"]) for _, fold in splits[splits["role"] == "test"].groupby("fold")]


def test_exported_splits_can_be_supplied_again(tmp_path):
    exported = make_splits(cohort(9, 9), TASKS, 3, 0.2, 7, repeats=2)
    assert exported.groupby("fold")["repeat"].first().to_list() == [1, 1, 1, 2, 2, 2]
    assert held_out(exported)[:3] != held_out(exported)[3:]
    assert supplied(cohort(9, 9), tmp_path, exported.to_csv(index=False)).equals(exported)


def test_a_table_of_test_folds_or_a_covariate_makes_the_folds(tmp_path):
    scans = cohort(6, 6).assign(Site=["10", "2", ""] * 4)
    expected = [{"a1", "a4", "b1", "b4"}, {"a0", "a3", "b0", "b3"}]
    table = scans.rename(columns={"Site": "fold"}).to_csv(index=False)
    for splits in (supplied(scans, tmp_path, leave_out="site"), supplied(scans, tmp_path, table)):
        assert held_out(splits) == expected
        assert splits.groupby(["fold", "role"]).size().to_list() == [4, 6, 2] * 2


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a0,train\na0,test", "line 3: a0 is listed twice"),
        ("a0,train\na1,test", "a0 .train. and a1 .test. are one person"),
        ("a0,holdout", "line 2: the role is 'holdout'"),
        ("a0,train\na2,train\na3,test\nb0,test", "on one class"),
        ("z,train", "gives no subject"),
        ("a0,train\nb0,train\nb1,test", "test subjects of only one class"),
    ],
)
def test_supplied_splits_cannot_leak_or_mislead(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        supplied(cohort(6, 6).replace({"source_sha256": {"a1": "a0"}}), tmp_path, f"subject,role\n{rows}")


def test_shuffled_labels_keep_their_counts_and_lose_their_subjects():
    splits = make_splits(cohort(40, 20), TASKS, 2, 0, 0, shuffle_labels=True)
    assert splits.groupby("subject")["class"].nunique().max() == 1
    assert splits["class"].value_counts().to_list() == [80, 40]
    assert (splits["subject"].str[0] == splits["class"]).mean() < 0.7
    assert "validation" not in set(splits["role"])


def test_ids_that_only_look_like_bids_are_different_people():
    ids = [f"{form}{n}" for form in ("x_sub-0", "y_sub-0", "sub-CN_0", "sub-AD_0") for n in range(2)]
    scans = cohort(4, 4).assign(subject=ids)
    assert make_splits(scans, TASKS, 2, 0.2, 0)["person"].nunique() == 8


def test_a_test_set_that_is_used_again_is_a_repeat_and_no_ensemble(tmp_path):
    rows = [
        f"{one},{fold},{'test' if '0' in one else 'train'}\n"
        for fold in (0, 1)
        for one in cohort(4, 4)["subject"]
    ]
    splits = supplied(cohort(4, 4), tmp_path, "subject,fold,role\n" + "".join(rows))
    assert splits.groupby("fold")["repeat"].first().to_list() == [1, 2]


def test_fold_cells_as_scripts_write_them(tmp_path):
    table = cohort(6, 6).assign(fold=["0", "0.0", "1", "1", "-1", "NA"] * 2).to_csv(index=False)
    assert held_out(supplied(cohort(6, 6), tmp_path, table)) == [
        {"a0", "a1", "b0", "b1"},
        {"a2", "a3", "b2", "b3"},
    ]
