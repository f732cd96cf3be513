"""The built-in engine, against the phantom's truth and on real heads."""

import tarfile
import warnings

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from deepbet import BrainExtraction
from scipy.spatial.transform import Rotation

from neurokan.errors import ScanError
from neurokan.phantom.head import make_head
from neurokan.preprocess import brain, fsl
from neurokan.preprocess.bias import bias_field
from neurokan.preprocess.deepbet import deepbet_mask
from neurokan.preprocess.neck import without_neck
from neurokan.preprocess.normalise import normalise
from neurokan.preprocess.quality import extracted_scores, faults
from neurokan.preprocess.read import read_scan
from neurokan.preprocess.records import Record
from neurokan.preprocess.register import register
from neurokan.space.atlas import aal3
from neurokan.space.template import CROP, cropped_template, template
from neurokan.space.volume import Grid, Volume
from samples import dice, in_another_axis_order, left_is_darker, mean_distance_mm
from stand_ins import NEEDS_FSL

# The overlap of each labelled hippocampus with AAL3's after FSL 6.0.0's FLIRT. A test below checks these.
FLIRT_HIPPOCAMPUS_DICE = {"1119": 0.523, "1122": 0.608, "1128": 0.582}


@pytest.fixture(scope="module")
def head():
    return make_head(11, ["Putamen_L"], atrophy=1)


@pytest.fixture(scope="module", params=["phantom", "uih_1mm"])
def scan_and_result(request, head):
    if request.param == "phantom":
        return head.scan, through_engine(head.scan)[1]
    scan = read_scan(request.getfixturevalue("real_data") / f"heads/{request.param}.nii.gz")
    return scan, through_engine(scan)[1]


def through_engine(scan):
    head, record = without_neck(scan), Record()
    mask = brain.brain_mask(head, None, record)
    result = normalise(brain.with_rim(head, mask), mask)
    if reason := "; ".join(faults(record.scores | extracted_scores(result.volume, result.to_template))):
        raise ScanError(reason)
    return mask.placed_on(scan.grid), result


def motion(degrees, shift=(0, 0, 0)):
    return nib.affines.from_matvec(Rotation.from_euler("xyz", degrees, degrees=True).as_matrix(), shift)


def test_the_neck_goes_and_the_brain_stays(head):
    kept = without_neck(head.scan)
    assert kept.affine[2, 3] - head.scan.affine[2, 3] > 30
    assert head.mask.placed_on(kept.grid).data.sum() == head.mask.data.sum()


def test_the_fast_network_gives_deepbets_own_mask(head):
    kept = without_neck(head.scan)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        _, own, _ = BrainExtraction(no_gpu=True).run(nib.Nifti1Image(kept.data, kept.affine))
    assert dice(deepbet_mask(kept), np.asarray(own.dataobj) > 0) > 0.999


def test_the_phantoms_matrix_mask_and_left_side_are_recovered(head):
    mask, result = through_engine(in_another_axis_order(head.scan))
    assert dice(mask.data, in_another_axis_order(head.mask).data > 0) > 0.95
    assert mean_distance_mm(result.to_template, head.to_template) < 1.5
    assert result.volume.data.shape == (160, 192, 160)
    assert left_is_darker(result.volume)


def test_the_phantoms_bias_field_is_recovered(head):
    field = head.field.resampled(CROP, to_grid_world=head.to_template).data
    smooth, inside = cropped_template(), cropped_template().data > 0

    def left_over(found):
        return np.log(found[inside] / field[inside]).std() / np.log(field[inside]).std()

    tissues = smooth.with_data(np.float32([0, 0.25, 0.6, 0.87])[np.digitize(smooth.data, [0.01, 0.45, 0.76])])
    assert left_over(bias_field(tissues.with_data(tissues.data * field))) < 0.05
    # N4 takes some of an average brain's blur for bias, so compare with the same scan without the field.
    scan = head.scan.resampled(CROP, to_grid_world=head.to_template).data * inside
    with_field, without = (bias_field(smooth.with_data(one)) for one in (scan, scan / np.maximum(field, 0.1)))
    assert left_over(with_field / without) < 0.35


@pytest.mark.parametrize("change", ["header", "voxels", "axes and intensity"])
def test_the_result_moves_under_1_mm_however_the_head_is_stored(scan_and_result, change):
    scan, result = scan_and_result
    moved = np.eye(4)
    if change == "header":
        moved = motion((30, 0, 0), (90, -200, 40))
        scan = Volume(scan.data, moved @ scan.affine)
    elif change == "voxels":
        moved = motion((-25, 12, 12), (5, -8, 6))  # 30° about an oblique axis
        spare = np.ceil(25 / scan.grid.voxel_mm).astype(int)
        grid = Grid(
            tuple(scan.data.shape + 2 * spare), scan.affine @ nib.affines.from_matvec(np.eye(3), -spare)
        )
        scan = scan.resampled(grid, to_grid_world=moved)
    else:
        scan = in_another_axis_order(scan.with_data(scan.data * np.float32(1e-3)))
    assert mean_distance_mm(through_engine(scan)[1].to_template @ moved, result.to_template) < 1


@pytest.mark.parametrize("degrees", [(0, 90, 0), (170, 20, -60)])
def test_registration_does_not_depend_on_the_header_pose(head, degrees):
    stripped, moved = head.scan.with_data(head.scan.data * head.mask.data), motion(degrees, (90, -200, 40))
    found = register(Volume(stripped.data * 100.0, moved @ stripped.affine))
    assert mean_distance_mm(found @ moved, register(stripped)) < 0.3


def test_r11_a_sheared_header_is_followed(head):
    shear = nib.affines.from_matvec(np.eye(3) + np.diag([0.02, 0.001], 1))
    _, result = through_engine(Volume(head.scan.data, shear @ head.scan.affine))
    assert mean_distance_mm(result.to_template @ shear, head.to_template) < 1.5


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda scan: scan.with_data(np.random.default_rng(0).random(scan.data.shape)), "is noise"),
        (lambda scan: scan.cropped(np.s_[:, :, :125]), "cuts through the brain"),
        (lambda scan: Volume(scan.data, motion((0, 0, 180)) @ scan.affine), "turned it by 1[678].°"),
        (lambda scan: Volume(scan.data, scan.affine * [0.6, 1, 1, 1]), "scaled it by 1.[789]"),
    ],
    ids=["noise", "cut", "r15 wrong orientation", "wrong voxel size"],
)
def test_a_bad_scan_is_refused_with_its_own_reason(head, spoil, reason):
    with pytest.raises(ScanError, match=reason):
        through_engine(spoil(head.scan))


def test_r13_an_almost_empty_mask_is_refused(head, monkeypatch):
    monkeypatch.setattr(
        brain, "deepbet_mask", lambda kept: np.arange(kept.data.size).reshape(kept.data.shape) < 50
    )
    with pytest.raises(ScanError, match="extraction failed: it found only 0 ml"):
        through_engine(head.scan)


@pytest.mark.parametrize(
    "name",
    [
        "aomic_0001_t1",
        "aomic_0001_nu",
        "chris_t1",
        "head_2mm",
        "head_2mm_oblique",
        "siemens_2d_hfp",
        "uih_1mm",
    ],
)
def test_real_heads_pass_and_land_where_flirt_puts_them(real_data, name):
    references = pd.read_csv(real_data / "fsl_reference/reference.csv", index_col=0)
    # robustfov cut the brain of `nu`, which is `t1` corrected.
    reference = references.loc[f"{name.replace('_nu', '_t1')}.nii.gz"]
    flirt = np.vstack([reference["m00":"m23"].to_numpy(float).reshape(3, 4), [0, 0, 0, 1]])
    _, result = through_engine(read_scan(real_data / f"heads/{name}.nii.gz"))
    assert mean_distance_mm(result.to_template, flirt) < 1.5


def hippocampus_dice(real_data, name, to_template):
    """The mean over both sides, so a swap of sides would give nothing."""
    labels = read_scan(real_data / f"elderly_brains/{name}_labels.nii.gz")
    moved, atlas = labels.resampled(CROP, to_grid_world=to_template, order=0), aal3().labels.placed_on(CROP)
    return np.mean([dice(moved.data == theirs, atlas.data == ours) for theirs, ours in ((47, 42), (48, 41))])


@pytest.mark.parametrize("name", FLIRT_HIPPOCAMPUS_DICE)
def test_atrophic_brains_pass_and_their_hippocampi_land_as_well_as_with_flirt(real_data, name):
    _, result = through_engine(read_scan(real_data / f"elderly_brains/{name}_brain.nii.gz"))
    assert hippocampus_dice(real_data, name, result.to_template) > FLIRT_HIPPOCAMPUS_DICE[name] - 0.03


@NEEDS_FSL
def test_flirt_leaves_the_template_where_it_is():
    _, matrix = fsl.flirt(template().with_data(template().data * 1000))
    centre = template().world_points().mean(0)
    assert np.linalg.norm(nib.affines.apply_affine(matrix, centre) - centre) < 0.3


@NEEDS_FSL
@pytest.mark.parametrize("name", FLIRT_HIPPOCAMPUS_DICE)
def test_the_recorded_overlaps_are_flirts(real_data, name):
    _, matrix = fsl.flirt(read_scan(real_data / f"elderly_brains/{name}_brain.nii.gz"))
    assert hippocampus_dice(real_data, name, matrix) == pytest.approx(FLIRT_HIPPOCAMPUS_DICE[name], abs=0.01)


def test_a_real_series_passes_and_a_fruit_does_not(real_data, tmp_path):
    for name in ("philips_mprage", "ge_irspgr_fruit"):
        with tarfile.open(real_data / f"dicom/{name}.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
    assert through_engine(read_scan(tmp_path / "philips_mprage"))[0].data.any()
    with pytest.raises(ScanError, match="too large for a brain"):
        through_engine(read_scan(tmp_path / "ge_irspgr_fruit"))
