import nibabel as nib
import numpy as np
import pytest

from neurokan.errors import InputError
from neurokan.phantom.head import make_head
from neurokan.space.atlas import aal3
from neurokan.space.template import CROP, cropped_template
from samples import dice


def test_a_seed_fixes_a_head_and_another_changes_its_anatomy():
    first, again, other = (make_head(seed, voxel_mm=3) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.scan.data, again.scan.data)
    masks = [head.mask.resampled(CROP, to_grid_world=head.to_template).data > 0.5 for head in (first, other)]
    assert dice(masks[0], cropped_template().data > 0) > 0.96
    assert dice(*masks) < 0.98
    assert first.scan.synthetic


def test_atrophy_lies_in_the_named_region_and_nowhere_else():
    control, patient = make_head(3, voxel_mm=2), make_head(3, ["Hippocampus_R"], 0.8, voxel_mm=2)
    darkened = control.scan.data - patient.scan.data
    assert not darkened[patient.lesion.data == 0].any()
    found = nib.affines.apply_affine(
        patient.to_template, patient.scan.with_data(darkened > 60).world_points()
    )
    expected = aal3().labels.with_data(aal3().labels.data == 42).world_points()
    assert np.linalg.norm(found.mean(0) - expected.mean(0)) < 4


def test_an_unknown_region_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'Amygdala_L'"):
        make_head(0, ["amygdala_L"], 0.5, voxel_mm=3)
