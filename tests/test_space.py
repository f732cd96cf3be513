import nibabel as nib
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from nilearn.datasets import load_mni152_template

from neurokan.space.atlas import aal3
from neurokan.space.template import CROP, cropped_template, template
from neurokan.space.volume import Volume
from samples import mean_distance_mm


def test_the_template_is_the_one_that_nilearn_loads_moved_slightly():
    theirs = load_mni152_template(resolution=1)
    np.testing.assert_allclose(template().data, theirs.get_fdata(), atol=1e-6)
    assert 0.5 < mean_distance_mm(template().affine, theirs.affine) < 1


def test_the_crop_loses_no_brain_and_no_atlas():
    np.testing.assert_array_equal(cropped_template().affine, CROP.affine)
    assert cropped_template().data.shape == (160, 192, 160)
    assert CROP.contains(template().world_points()).all()
    assert CROP.contains(aal3().labels.world_points()).all()


def test_aal3_has_166_regions_with_the_right_ones_on_the_right():
    atlas = aal3()
    assert len(atlas.names) == 166
    assert (atlas.names[42], atlas.names[113]) == ("Hippocampus_R", "Vermis_1_2")
    assert atlas.labels.with_data(atlas.labels.data == 42).world_points()[:, 0].min() > 0


@given(st.permutations(range(3)), st.tuples(*[st.sampled_from([-1.5, 1, 2])] * 3))
def test_a_voxel_keeps_its_place_in_the_world(order, steps):
    data = np.zeros((7, 8, 9), np.float32)
    data[2, 3, 4] = 1
    volume = Volume(data, nib.affines.from_matvec(np.eye(3)[order] * steps, [5, 6, 7]))
    assert nib.aff2axcodes(volume.reoriented().affine) == ("R", "A", "S")
    for same in (volume.reoriented(), volume.cropped(np.s_[1:, 2:, :6])):
        np.testing.assert_allclose(same.world_points(), volume.world_points())


def test_coarsening_keeps_a_ramp_in_place():
    fine = Volume(np.indices((12, 12, 12), np.float32)[0], np.eye(4))
    points = np.array([[3.0, 5, 5], [7.5, 5, 5]])
    np.testing.assert_allclose(fine.coarsened(4).at(points), points[:, 0])
