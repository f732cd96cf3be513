import nibabel as nib
import numpy as np
import pytest

from neurokan.cohort.index import Scan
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


def test_volumes_off_the_commonest_grid_fail():
    def record(shape=(4, 4, 4), shift=0.0):
        return Record(shape=shape, affine=nib.affines.from_matvec(np.eye(3), [shift, 0, 0]).tolist())

    records = [record(shape=(4, 4, 5)), record(), record(shift=1e-4), record(shift=1), Record(reason="blank")]
    named = {f"sub-{number}": one for number, one in enumerate(records)}
    table = qc_table({name: Scan(subject=name, session="", image=name) for name in named}, named)
    assert list(table["status"]) == ["failed", "ok", "ok", "failed", "failed"]
    assert "grid differs" in table["reason"][0]
    assert list(table["volume"] != "") == [False, True, True, False, False]
