import nibabel as nib
import numpy as np
import pytest

from downloads import cohort_of, touch
from neurokan.errors import ScanError
from neurokan.preprocess.derivatives import Record
from neurokan.preprocess.quality import judge, registered_scores
from neurokan.preprocess.summary import qc_table
from neurokan.space.volume import Volume
from samples import registered_volume


def test_registered_volumes_must_resemble_the_template_within_their_view():
    whole = registered_volume(0, patient=True, voxel_mm=2)
    for good in (whole, whole.cropped(np.s_[:, :, 35:50])):
        assert registered_scores(good)["correlation"] > 0.9
    noise = whole.with_data(np.random.default_rng(0).random(whole.data.shape))
    for bad in (noise, Volume(whole.data, np.diag([2.0, 2, 2, 1]))):
        with pytest.raises(ScanError, match="does not resemble"):
            judge(registered_scores(bad))


def test_volumes_off_the_commonest_grid_fail(tmp_path):
    def record(shape=(4, 4, 4), shift=0.0):
        return Record(shape=shape, affine=nib.affines.from_matvec(np.eye(3), [shift, 0, 0]).tolist())

    records = [record(shape=(4, 4, 5)), record(), record(shift=1e-4), record(shift=1), Record(reason="blank")]
    named = {f"sub-{number}": one for number, one in enumerate(records)}
    touch(tmp_path, *(f"{name}.nii" for name in named))
    table = qc_table(cohort_of(tmp_path).index, named)
    assert list(table["status"]) == ["failed", "ok", "ok", "failed", "failed"]
    assert "grid differs" in table["reason"][0]
    assert list(table["volume"] != "") == [False, True, True, False, False]
