"""The built-in engine, against the phantom's truth and on real heads."""

import tarfile

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

from neurokan.errors import ScanError
from neurokan.phantom.head import make_head
from neurokan.preprocess.bias import bias_field
from neurokan.preprocess.brain import brain_mask
from neurokan.preprocess.neck import head_box
from neurokan.preprocess.normalise import normalise
from neurokan.preprocess.quality import extracted_scores, judge
from neurokan.preprocess.read import read_scan
from neurokan.preprocess.register import register
from neurokan.space.atlas import aal3
from neurokan.space.template import CROP, cropped_template
from neurokan.space.volume import Volume
from samples import dice, mean_distance_mm


@pytest.fixture(scope="module")
def head():
    return make_head(11, ["Putamen_L"], atrophy=1)


def through_engine(scan):
    mask = brain_mask(scan)
    result = normalise(scan, mask)
    judge(scores := extracted_scores(result.volume, mask))
    return mask, result, scores


def test_the_neck_goes_and_the_brain_stays(head):
    box = head_box(head.scan)
    assert box[2].start * head.scan.grid.voxel_mm[2] > 30
    assert head.mask.data[box].sum() == head.mask.data.sum()


def test_a_head_stored_in_another_axis_order_is_recovered(head):
    def stored(volume):
        image = nib.Nifti1Image(volume.data.astype(np.float32), volume.affine)
        image = image.as_reoriented(np.array([[2, -1], [0, 1], [1, -1]]))
        return Volume(image.get_fdata(dtype=np.float32), image.affine)

    mask, result, _ = through_engine(stored(head.scan))
    np.testing.assert_array_equal(mask.affine, stored(head.mask).affine)
    assert dice(mask.data, stored(head.mask).data > 0) > 0.95
    assert mean_distance_mm(result.to_template, head.to_template) < 1.5
    assert result.volume.data.shape == (160, 192, 160)
    labels = aal3().labels.resampled(CROP, order=0).data
    left, right = (result.volume.data[labels == putamen].mean() for putamen in (77, 78))
    assert left < 0.7 * right


@pytest.mark.parametrize("degrees", [(30, 0, 0), (0, 90, 0), (170, 20, -60)])
def test_registration_does_not_depend_on_the_header_pose(head, degrees):
    brain = head.scan.with_data(head.scan.data * head.mask.data)
    moved = nib.affines.from_matvec(
        Rotation.from_euler("xyz", degrees, degrees=True).as_matrix(), [90, -200, 40]
    )
    found = register(Volume(brain.data * 100.0, moved @ brain.affine))
    assert mean_distance_mm(found @ moved, register(brain)) < 0.3


def test_a_planted_bias_field_is_removed(head):
    field = head.field.resampled(CROP, to_grid_world=head.to_template).data
    flat, brain = cropped_template(), cropped_template().data > 0
    # N4 also flattens some of the anatomy itself, so that part is divided out.
    found = bias_field(flat.with_data(flat.data * field)) / bias_field(flat)
    assert np.log(found[brain] / field[brain]).std() < 0.3 * np.log(field[brain]).std()


def test_noise_is_refused():
    noise = np.random.default_rng(0).random((90, 110, 90), np.float32)
    with pytest.raises(ScanError):
        through_engine(Volume(noise, np.diag([2.0, 2, 2, 1])))


def test_a_view_that_cuts_the_brain_is_refused(head):
    top = np.argwhere(head.mask.data)[:, 2].max()
    with pytest.raises(ScanError, match="cuts through the brain"):
        through_engine(head.scan.cropped(np.s_[:, :, : top - 14]))


@pytest.mark.parametrize(
    "name", ["aomic_0001_t1", "chris_t1", "head_2mm", "head_2mm_oblique", "siemens_2d_hfp", "uih_1mm"]
)
def test_real_heads_land_where_flirt_puts_them(real_data, name):
    reference = pd.read_csv(real_data / "fsl_reference/reference.csv", index_col=0).loc[f"{name}.nii.gz"]
    flirt = np.vstack([reference["m00":"m23"].to_numpy(float).reshape(3, 4), [0, 0, 0, 1]])
    _, result, scores = through_engine(read_scan(real_data / f"heads/{name}.nii.gz"))
    assert mean_distance_mm(result.to_template, flirt) < 1.5
    assert scores["dice"] > 0.94


@pytest.mark.parametrize("name", ["1119", "1122", "1128"])
def test_atrophic_brains_pass_with_each_hippocampus_on_its_side(real_data, name):
    _, result, _ = through_engine(read_scan(real_data / f"elderly_brains/{name}_brain.nii.gz"))
    labels, atlas = read_scan(real_data / f"elderly_brains/{name}_labels.nii.gz"), aal3().labels
    for theirs, ours in ((47, 42), (48, 41)):
        centre = labels.with_data(labels.data == theirs).world_points().mean(0)
        expected = atlas.with_data(atlas.data == ours).world_points()
        assert (
            np.linalg.norm(nib.affines.apply_affine(result.to_template, centre) - expected, axis=1).min() < 3
        )


def test_a_real_series_passes_and_a_fruit_does_not(real_data, tmp_path):
    for name in ("philips_mprage", "ge_irspgr_fruit"):
        with tarfile.open(real_data / f"dicom/{name}.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
    assert through_engine(read_scan(tmp_path / "philips_mprage"))[2]["dice"] > 0.94
    with pytest.raises(ScanError):
        through_engine(read_scan(tmp_path / "ge_irspgr_fruit"))
