import errno

import nibabel as nib
import numpy as np
import pytest

from neurokan.errors import ScanError
from neurokan.preprocess.read import read_scan
from neurokan.preprocess.records import read_record, recording

NOISE = np.random.default_rng(0).integers(0, 1000, (20, 22, 24)).astype(np.int16)


@pytest.mark.parametrize(
    ("data", "affine", "reason"),
    [
        (np.zeros_like(NOISE), np.eye(4), "blank"),
        (np.stack([NOISE] * 2, -1), np.eye(4), "20×22×24×2; one 3D volume"),
        (NOISE[..., :1], np.eye(4), "one 3D volume"),
        (NOISE.astype(np.complex64), np.eye(4), "magnitude"),
        (NOISE, None, "no orientation"),
        (NOISE, np.diag([0.001, 0.001, 0.001, 1]), "impossible"),
    ],
)
def test_an_unusable_image_has_its_reason(tmp_path, data, affine, reason):
    nib.save(nib.Nifti1Image(data, affine), tmp_path / "scan.nii.gz")
    with pytest.raises(ScanError, match=reason):
        read_scan(tmp_path / "scan.nii.gz")


@pytest.mark.parametrize("name", ["scan.nii", "scan.nii.gz"])
@pytest.mark.parametrize("kept_bytes", [0, 100, 5000])
def test_a_file_cut_short_is_a_bad_scan(tmp_path, name, kept_bytes):
    nib.save(nib.Nifti1Image(NOISE, np.eye(4)), tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:kept_bytes])
    with pytest.raises(ScanError, match=r"cut short|not a NIfTI"):
        read_scan(tmp_path / name)


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    header = nib.Nifti1Image(NOISE, np.eye(4)).header
    header.set_data_shape((30000, 30000, 30000))
    (tmp_path / "huge.nii").write_bytes(header.binaryblock + bytes(100))
    with pytest.raises(ScanError, match="above the limit"):
        read_scan(tmp_path / "huge.nii")


def test_a_fourth_axis_of_one_and_missing_values_are_harmless(tmp_path):
    nib.save(nib.Nifti1Image(np.where(NOISE > 9, NOISE, np.nan)[..., None], np.eye(4)), tmp_path / "scan.nii")
    np.testing.assert_array_equal(read_scan(tmp_path / "scan.nii").data, NOISE * (NOISE > 9))


def test_an_offset_of_zero_means_that_the_voxels_follow_the_header(tmp_path):
    content = bytearray(nib.Nifti1Image(NOISE, np.eye(4)).to_bytes())
    content[108:112] = bytes(4)
    (tmp_path / "scan.nii").write_bytes(content)
    nib.save(nib.Nifti1Pair(NOISE, np.eye(4)), tmp_path / "pair.hdr")
    for name in ("scan.nii", "pair.hdr"):
        np.testing.assert_array_equal(read_scan(tmp_path / name).data, NOISE)


def test_a_bad_scan_is_recorded_and_a_bad_machine_is_not(tmp_path):
    (tmp_path / "stale").touch()
    with recording(tmp_path / "scan.json", tmp_path / "stale"):
        read_scan(tmp_path / "absent.nii")
    assert "does not exist" in read_record(tmp_path / "scan.json").reason
    with pytest.raises(OSError, match="No space"), recording(tmp_path / "machine.json"):
        raise OSError(errno.ENOSPC, "No space left")
    assert [path.name for path in tmp_path.iterdir()] == ["scan.json"]
