from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from downloads import cohort_of, touch
from neurokan.errors import InputError
from neurokan.preprocess.gate import objections
from neurokan.preprocess.quality import faults, registered_scores
from neurokan.preprocess.records import Record
from neurokan.preprocess.summary import qc_table
from neurokan.space.volume import Volume
from samples import registered_volume


def record(shape=(4, 4, 4), shift=0.0, reason=""):
    affine = nib.affines.from_matvec(np.eye(3), [shift, 0, 0]).tolist()
    return Record(shape=shape, affine=affine, reason=reason, volume="v.nii")


def table_of(folder, records, overrules=None):
    touch(folder / "in", *(f"{number}.nii" for number in range(len(records))))
    index = cohort_of(folder / "in").index
    if overrules:
        (folder / "overrules.csv").write_text(overrules)
    named = dict(zip(index.scans, records, strict=True))
    return qc_table(index, named, Path(), overrules and folder / "overrules.csv")


def test_registered_volumes_must_resemble_the_template_within_their_view():
    whole = registered_volume(0, patient=True, voxel_mm=2)
    for good in (whole, whole.cropped(np.s_[:, :, 35:50])):
        assert registered_scores(good)["correlation"] > 0.9
    noise = whole.with_data(np.random.default_rng(0).random(whole.data.shape))
    for bad in (noise, Volume(whole.data, np.diag([2.0, 2, 2, 1]))):
        assert "does not resemble" in next(faults(registered_scores(bad)))


def test_volumes_off_the_commonest_grid_fail(tmp_path):
    records = [record(shape=(4, 4, 5)), record(), record(shift=1e-4), record(shift=1), Record(reason="blank")]
    table = table_of(tmp_path, records)
    assert list(table["status"]) == ["failed", "ok", "ok", "failed", "failed"]
    assert "grid differs" in table["reason"][0]
    assert list(table["volume"] != "") == [False, True, True, False, False]


def test_the_user_overrules_either_way_but_cannot_pass_what_has_no_volume(tmp_path):
    records = [record(), record(reason="poor fit"), Record(reason="blank"), record(), record()]
    table = table_of(tmp_path, records, "Subject;Status;why\n0;FAILED;motion\n1;ok;\n2;ok;\n3;;\n4;pass;\n")
    assert table[["status", "reason", "volume", "note"]].to_numpy().tolist() == [
        ["failed", "failed by the user", "", "overruled: it passed QC"],
        ["ok", "", "v.nii", "overruled: poor fit"],
        ["failed", "blank", "", "cannot be overruled: it has no volume"],
        ["ok", "", "v.nii", ""],
        ["ok", "", "v.nii", ""],
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("00,,ok", "line 2: no scan of the cohort is '00'"),
        ("0,2019,ok", "line 2: no scan of the cohort is '0 2019'"),
        ("0,,maybe", "line 2: the status is 'maybe'"),
        ("0,,ok\n0,,failed", "line 3: an earlier row"),
    ],
)
def test_a_verdict_that_cannot_be_applied_is_an_error(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        table_of(tmp_path, [record()], f"subject,session,status\n{rows}")


@pytest.mark.parametrize(
    ("controls", "patients", "expected"),
    [
        (0, 0, []),
        (5, 7, []),
        (7, 7, ["14 of 60"]),
        (0, 7, ["7 of 30 AD, 0 of 30 CN"]),
        (30, 30, ["60 of 60"]),
    ],
)
def test_the_gate_stops_too_many_or_one_sided_failures(tmp_path, controls, patients, expected):
    failures = {"CN": controls, "AD": patients}
    rows = [(f"{of}{n}", of, "failed" if n < failures[of] else "ok") for of in failures for n in range(30)]
    touch(tmp_path, *(f"{label}/{subject}.nii" for subject, label, _ in rows))
    qc = pd.DataFrame(rows, columns=["subject", "label", "status"]).assign(reason="blank: all one value")
    index = cohort_of(tmp_path).index
    found = list(objections(qc, index, 0.2, 0.05))
    assert len(found) == len(expected)
    assert all(part in text for part, text in zip(expected, found, strict=True))
    assert not list(objections(qc, index, 1, 0))
