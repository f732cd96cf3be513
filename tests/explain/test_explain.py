import nibabel as nib
import numpy as np
import pytest
import torch

from neurokan.errors import InputError
from neurokan.explain.evidence import Scores, laterality, ranking
from neurokan.explain.maps import held_out_maps
from neurokan.explain.methods import DEFAULT, METHODS, PAPERS
from neurokan.explain.own_atlas import chosen_atlas
from neurokan.explain.reading import reader
from neurokan.explain.regions import explain
from neurokan.explain.spool import mapped, spooled
from neurokan.models import MPFKANSC
from neurokan.space.atlas import Atlas, aal3
from neurokan.space.template import CROP
from neurokan.space.ventricles import ventricles
from neurokan.space.volume import Grid, Volume, save_volume
from neurokan.training.scans import Scans
from neurokan.training.stack import Stack

GRID = Grid((60, 96, 128), nib.affines.from_matvec(2 * np.eye(3), [-50, -90, -70]))
NAMES = [f"{name}_{side}" for name in "abcdefghij" for side in "LR"]


def brightness_detector():
    """Its evidence for the second class grows with brightness, in every plane."""
    model = MPFKANSC().eval().requires_grad_(False)
    for name, parameter in model.named_parameters():
        convolution = name.startswith("backbones") and parameter.ndim == 5
        if convolution or parameter.ndim > 1 or name.endswith("bias"):
            parameter.fill_(1 / parameter[0].numel() if convolution else 0)
    model.classifier.weight[1] = 1
    return model


def boxes():
    """A left and a right region, and the ventricles by name so that none are added."""
    labels = np.zeros(GRID.shape, np.uint8)
    labels[2:10, 10:18, 106:114], labels[42:50, 10:18, 106:114], labels[:8, 70:78, 6:14] = 1, 2, 3
    return Atlas(Volume(labels, GRID.affine), {1: "Left box", 2: "Right box", 3: "ventricle"})


def explained(volumes):
    scans = Scans(
        Stack(volumes, ["control", "patient"], GRID), {"control": 0, "patient": 1}, torch.device("cpu")
    )
    maps = held_out_maps(brightness_detector(), scans, GRID, torch.from_numpy(volumes[0]).float())
    return explain([maps | {"persons": np.array(scans.subjects)}], GRID, boxes(), True, False)


def test_r18_r19_every_plane_peaks_on_the_evidence_in_world_space():
    volumes = np.zeros((2, *GRID.shape), np.float16)
    volumes[:, 8:12, 72:76, 8:12] = 0.3  # anatomy that both have
    volumes[1, 44:48, 12:16, 108:112] = 1
    found, blob = explained(volumes), nib.affines.apply_affine(GRID.affine, [45.5, 13.5, 109.5])
    assert len(found.maps) == 4 * len(METHODS)
    for (method, plane), volume in found.maps.items():
        peak = volume.with_data(volume.data == volume.data.max()).world_points()[0]
        assert np.abs(peak - blob).max() <= (8 if method == PAPERS else 2)
        assert found.regions[method, plane]["region"].iloc[0] == "Right box"
    assert found.maps[DEFAULT, "fused"].data.shape == (30, 48, 64)
    assert found.laterality[DEFAULT, "fused"][["left", "index", "side"]].to_numpy().tolist() == [
        ["Left box", 1, ""]
    ]


def test_r18_an_empty_map_stays_zero_and_ranks_nothing():
    found = explained(np.zeros((2, *GRID.shape), np.float16))
    assert not any(volume.data.any() for volume in found.maps.values())
    assert found.regions[DEFAULT, "fused"][["rank_low", "rank_high"]].to_numpy().tolist() == [[1, 3]] * 3


def test_each_person_counts_once_however_many_scans_or_folds():
    def fold(persons, patient, values):
        maps = np.ones((len(values), 1, 30, 48, 64), np.float16)
        maps[:, 0, 21:25, 5:9, 53:57] = np.reshape(values, (-1, 1, 1, 1))
        return {
            "planes": np.array(["axial"]),
            "persons": np.array(persons),
            "patient": np.array(patient),
            "sensitivity": maps,
        }

    folds = [fold(["a", "a", "b"], [True] * 3, [2, 2, 8]), fold(["a", "c"], [True, False], [2, 99])]
    found = explain(folds, GRID, boxes(), True, False)
    assert found.maps["sensitivity", "fused"].data.min() == pytest.approx(1 / 5)


def test_maps_are_kept_on_disk_and_come_back_as_they_were(tmp_path):
    values = np.random.default_rng(0).random((5, 3, 4, 2), np.float32)
    maps = spooled(({"whole": one, "turned": one.T.astype(np.float16)} for one in values), tmp_path)
    assert not any(tmp_path.iterdir())
    others = {"persons": np.array(["a", "bc"]), "nobody": np.array([], str), "by columns": values.T}
    np.savez(tmp_path / "maps.npz", **maps, **others)
    found = mapped(tmp_path / "maps.npz")
    np.testing.assert_equal(found, {"whole": values, "turned": np.float16(values.swapaxes(1, 3)), **others})
    assert all(isinstance(one["whole"].base, np.memmap) for one in (maps, found))


def read_at(method, heat, grid=CROP):
    read = reader(method, aal3(), grid, heat.shape)
    return read.regions.assign(score=read.scores(heat)).sort_values("score", ascending=False), read.outside(
        heat
    )


def test_regions_are_read_by_place_and_only_where_they_were_seen():
    labels = aal3().labels
    hippocampus = labels.with_data(labels.data == 42).resampled(CROP).coarsened(4).data
    table, outside = read_at(DEFAULT, hippocampus)
    assert table.iloc[0][["region_id", "region"]].tolist() == [42, "Hippocampus_R"]
    assert (
        table.set_index("region")["resolved"][["Hippocampus_R", "Thal_AV_L"]].tolist(),
        outside < 0.4,
    ) == ([True, False], True)
    slab = Grid((160, 192, 32), nib.affines.from_matvec(np.eye(3), [-80, -113, -2]))
    seen = set(read_at(PAPERS, np.ones((5, 6, 1)), slab)[0]["region"])
    assert ("Caudate_L" in seen, "Amygdala_R" in seen, "Ventricle_L" in seen) == (True, False, False)


def test_the_walls_of_a_ventricle_are_not_credited_to_its_neighbours():
    walls = ventricles(4).with_data((ventricles(4).data == 1) & (ventricles(0).data == 0))
    first, second = read_at(DEFAULT, walls.coarsened(4).data)[0][:2].itertuples()
    assert (first.region, first.score > 1.3 * second.score) == ("Ventricle_L", True)


def scores_with(effects, seed=0):
    rng, truth = np.random.default_rng(seed), np.array([effects.get(name, 0) for name in NAMES])
    patients, controls = rng.normal(size=(2, 20, len(NAMES)))
    return Scores(patients + truth, controls, (patients + truth).reshape(2, 10, -1).mean(1))


@pytest.mark.parametrize(
    ("effects", "sides"),
    [({"a_L": 6}, ["left"]), ({"b_R": 6}, ["right"]), ({"c_L": 6, "c_R": 8}, []), ({}, [])],
)
def test_a_planted_region_and_side_are_claimed_and_nothing_else(effects, sides):
    right = 0
    for seed in range(20):
        claimed = ranking(scores := scores_with(effects, seed), beats_chance=True)["claimed"].to_numpy()
        found = laterality(scores, NAMES, claimed)["side"]
        right += set(np.compress(claimed, NAMES)) == set(effects) and list(found[found != ""]) == sides
    assert right >= 19
    assert not ranking(scores, beats_chance=False)["claimed"].any()


def test_a_faint_pair_has_no_side_however_lopsided():
    patients = np.float32([[-0.5, 0.003, 1, 1]] * 5)
    found = laterality(Scores(patients, patients[:0], patients), NAMES[:4], np.ones(4, bool))
    assert (found["index"].abs().max() < 0.02, found["p"].min()) == (True, 1)


def test_a_ranks_interval_is_narrow_only_where_the_evidence_is_strong():
    table = ranking(scores_with({"a_L": 6}), beats_chance=True)
    assert table.loc[0, ["rank_low", "rank_high", "fold_ranks"]].tolist() == [1, 1, "1, 1"]
    assert (table["rank_high"] - table["rank_low"])[1:].median() > 8


def test_a_users_atlas_is_named_by_its_table_or_refused(tmp_path):
    save_volume(image := tmp_path / "atlas.nii.gz", Volume(boxes().labels.data, CROP.affine))
    (tmp_path / "names.csv").write_text("Index;Name\n1;box\n2;box\n")
    assert chosen_atlas(image, tmp_path / "names.csv").names == {1: "box (1)", 2: "box (2)", 3: "region 3"}
    far = Volume(boxes().labels.data, np.diag([2.0, 2, 2, 1]))
    for wrong, message in ((far, "MNI space"), (far.with_data(far.data / np.float32(2)), "region numbers")):
        save_volume(image, wrong)
        with pytest.raises(InputError, match=message):
            chosen_atlas(image, None)
