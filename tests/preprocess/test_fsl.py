"""The guards around FSL's programs, which fail without saying so. Stand-ins play those failures."""

import numpy as np
import pytest

from neurokan.phantom.head import make_head
from neurokan.preprocess import fsl
from neurokan.preprocess.quality import extracted_scores, faults
from neurokan.preprocess.read import read_scan
from neurokan.preprocess.records import Record
from neurokan.space.template import CROP
from stand_ins import NEEDS_FSL, write_fsl


@pytest.fixture(scope="module")
def head():
    return make_head(3, voxel_mm=2)


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    return write_fsl(tmp_path_factory.mktemp("fsl"))


@pytest.fixture
def with_fault(stand_in, monkeypatch):
    monkeypatch.setenv("FSLDIR", str(stand_in))
    return lambda fault: monkeypatch.setenv("STAND_IN_FAULT", fault)


def stripped(head):
    return head.scan.with_data(head.scan.data * head.mask.data)


def test_a_crop_that_would_cut_the_brain_is_replaced(head, with_fault):
    for fault, replaced in (("none", False), ("top", True)):
        with_fault(fault)
        kept = fsl.robustfov(head.scan, record := Record())
        assert head.mask.placed_on(kept.grid).data.sum() == head.mask.data.sum()
        assert ("robustfov missed" in record.note) == replaced


@NEEDS_FSL
@pytest.mark.parametrize(("name", "replaced"), [("aomic_0001_nu", True), ("aomic_0001_t1", False)])
def test_the_real_robustfov_is_overruled_only_where_it_fails(real_data, name, replaced):
    kept = fsl.robustfov(read_scan(real_data / f"heads/{name}.nii.gz"), record := Record())
    mask = read_scan(real_data / "heads/aomic_0001_brainmask.nii.gz")
    assert mask.placed_on(kept.grid).data.sum() > 0.999 * mask.data.sum()
    assert bool(record.note) == replaced


def test_a_mirrored_image_or_a_missing_one_fails_the_job_and_not_the_scan(head, with_fault):
    with_fault("mirror")
    with pytest.raises(RuntimeError, match="mirrored"):
        fsl.fslreorient2std(head.scan)
    with_fault("silent")
    with pytest.raises(FileNotFoundError):
        fsl.flirt(stripped(head))


def test_r15_a_fit_that_is_turned_by_a_right_angle_is_flagged(head, with_fault):
    with_fault("turn")
    registered, matrix = fsl.flirt(stripped(head))
    reasons = " ".join(faults(extracted_scores(registered.placed_on(CROP), matrix)))
    assert "does not fit the template" in reasons
    assert "registration turned it" in reasons


def test_r16_fast_works_from_any_folder_and_leaves_nothing_there(head, with_fault, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.testing.assert_array_equal(fsl.fast(stripped(head)).data, stripped(head).data)
    assert not any(tmp_path.iterdir())
