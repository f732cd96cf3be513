import nibabel as nib
import numpy as np
import pytest
import torch

from neurokan.explain.gradcam import gradcam
from neurokan.explain.methods import METHODS
from neurokan.explain.regions import group_maps, rank_regions
from neurokan.models import MPFKANSC
from neurokan.space.atlas import aal3
from neurokan.space.template import CROP
from neurokan.space.volume import Grid
from neurokan.training.runs import Fold, Run
from neurokan.training.scans import Scans
from neurokan.training.stack import Stack


def brightness_detector():
    """Its evidence for the second class grows with brightness, in every plane."""
    model = MPFKANSC().eval().requires_grad_(False)
    for name, parameter in model.named_parameters():
        convolution = name.startswith("backbones") and parameter.ndim == 5
        if convolution or parameter.ndim > 1 or name.endswith("bias"):
            parameter.fill_(1 / parameter[0].numel() if convolution else 0)
    model.classifier.weight[1] = 1
    return model


def run_with(tmp_path, maps):
    np.savez(tmp_path / "saliency.npz", planes=["axial", "coronal", "sagittal"], **maps)
    classes = ["CN", "AD"]
    return Run(
        experiment="e",
        task="t",
        classes=classes,
        folds=[Fold(task="t", classes=classes, number=1, folder=tmp_path)],
    )


def test_every_plane_peaks_on_the_evidence_in_world_space(tmp_path):
    grid = Grid((60, 96, 128), nib.affines.from_matvec(2 * np.eye(3), [-50, -90, -70]))
    volumes = np.zeros((2, *grid.shape), np.float16)
    volumes[:, 8:12, 72:76, 8:12] = 0.3  # anatomy that both have
    volumes[1, 44:48, 12:16, 108:112] = 1
    scans = Scans(
        Stack(volumes, ["control", "patient"], grid), {"control": 0, "patient": 1}, torch.device("cpu")
    )
    cams = gradcam(brightness_detector(), scans)
    assert not cams["gradcam-contrast"][:, 2, 18, 2].any()
    run = run_with(tmp_path, cams)
    maps = group_maps(run, grid)
    assert len(maps) == 8
    blob = nib.affines.apply_affine(grid.affine, [45.5, 13.5, 109.5])
    for (method, _), volume in maps.items():
        (peak,) = volume.with_data(volume.data == volume.data.max()).world_points()
        assert np.abs(peak - blob).max() <= (0 if method == "gradcam-contrast" else 8)


def test_an_empty_map_stays_zero(tmp_path):
    maps = group_maps(run_with(tmp_path, {"gradcam": np.zeros((3, 5, 6, 5))}), CROP)
    assert not any(volume.data.any() for volume in maps.values())


def test_group_weights():
    patient, share = np.array([True, True, True, False]), np.array([0.5, 0.5, 1, 1])
    assert METHODS["gradcam-contrast"].weights(patient, share) == pytest.approx([0.25, 0.25, 0.5, -1])
    assert METHODS["gradcam"].weights(patient, share) == pytest.approx([0.25, 0.25, 0.5, 0])
    assert not METHODS["gradcam-contrast"].weights(np.ones(4, bool), share).any()


def test_regions_are_ranked_by_place_and_only_where_they_were_seen():
    labels = aal3().labels
    hippocampus = labels.with_data(labels.data == 42).resampled(CROP).coarsened(4)
    table = rank_regions({("a", "fused"): hippocampus, ("b", "fused"): hippocampus}, CROP, aal3())
    leading = table[table["default"] == "true"]
    assert list(leading["rank"]) == [*range(1, 167)]
    assert leading.iloc[0][["method", "region_id", "region"]].tolist() == ["a", 42, "Hippocampus_R"]
    slab = Grid((160, 192, 32), nib.affines.from_matvec(np.eye(3), [-80, -113, -2]))
    seen = set(rank_regions({("a", "fused"): hippocampus}, slab, aal3())["region"])
    assert "Caudate_L" in seen
    assert "Amygdala_R" not in seen
