import numpy as np
import pandas as pd
import pytest
import torch

from neurokan.cohort.pixels import stretched
from neurokan.cohort.tasks import Task
from neurokan.config.settings import Slices, Training
from neurokan.errors import InputError
from neurokan.evaluation.slices import leak, slice_metrics_table
from neurokan.models import KARNet
from neurokan.space.volume import Grid, save_volume
from neurokan.tables import read_tsv
from neurokan.training.augment import augment_slices
from neurokan.training.baselines import pixels_fold
from neurokan.training.fold import load_model, train_fold
from neurokan.training.loop import fit, fit_pca, predict
from neurokan.training.networks import Recipe
from neurokan.training.runs import Fold, Run
from neurokan.training.scans import Scans
from neurokan.training.slices import stack_cuts
from neurokan.training.splits import make_splits
from neurokan.training.stack import Stack, read_stack
from samples import brain_slices, registered_volume
from stand_ins import write_random_backbone

CLASSES = ["CN", "AD"]
NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


def study(people, lesion, **protocol):
    slices = np.concatenate([brain_slices(n, lesion * (n % 2), 10) for n in range(people)])
    subjects, images = [f"s{n // 10}" for n in range(len(slices))], list(map(str, range(len(slices))))
    data = np.float16([stretched(np.float32(pixels), 32) for pixels in slices])
    labels = [CLASSES[int(subject[1:]) % 2] for subject in subjects]
    scans = pd.DataFrame({"subject": subjects, "image": images, "source_sha256": images, "label": labels})
    task = Task(class_of=dict(zip(CLASSES, CLASSES, strict=True)), classes=CLASSES)
    splits = make_splits(scans, {"t": task}, 2, 0.2, 0, **protocol)
    return Stack(data, subjects, Grid((32, 32), np.eye(4)), images), splits


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NO_GPU)])
def test_karnet_learns_and_its_weights_and_pca_hold_no_trace_of_test_slices(tmp_path, device):
    name, (stack, splits) = "resnet18.tv_in1k", study(12, lesion=True)
    pretrained = {name: write_random_backbone(tmp_path) / name / "model.safetensors"}
    recipe = Recipe(network="karnet", training={"epochs": 3, "batch_size": 10, "device": device})
    fold = Fold(task="t", classes=CLASSES, number=1, folder=tmp_path)
    train_fold(fold, stack, splits, recipe, pretrained=pretrained)
    tested, cpu, weights = fold.tested(splits), torch.device("cpu"), fold.weights.read_bytes()
    assert (tested["predicted"] == tested["class"]).all()
    again = predict(load_model(fold, cpu), Scans(stack, fold.targets(splits, "test"), cpu), 8).softmax(1)[
        :, 1
    ]
    np.testing.assert_allclose(again, read_tsv(fold.image_predictions, ["p_AD"])["p_AD"], atol=0.05)
    if device == "cpu":  # a GPU's sums are not repeatable
        stack.data[np.isin(stack.subjects, tested["subject"])] = 1
        train_fold(fold, stack, splits, recipe, pretrained=pretrained)
        assert fold.weights.read_bytes() == weights


def test_karnet_trains_in_bf16(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    stack, _ = study(8, lesion=True)
    scans = Scans(stack, {"0": 0, "1": 0, "10": 1, "11": 1}, torch.device("cpu"), "image")
    fit_pca(model := KARNet(2, weights=None), scans, Training())
    assert fit(model, scans, scans, Training(epochs=1))["train_loss"][0] == pytest.approx(0.7, abs=0.3)


@pytest.mark.parametrize("by_image", [False, True])
def test_only_a_split_by_image_lets_nearest_neighbour_score_without_a_disease(tmp_path, by_image):
    stack, splits = study(40, lesion=False, by_image=by_image)
    folds = [Fold(task="t", classes=CLASSES, number=n, folder=tmp_path / str(n)) for n in set(splits["fold"])]
    for fold in folds:
        pixels_fold(fold, stack, splits, nearest=True)
    runs = [Run(experiment="nearest", task="t", classes=CLASSES, folds=folds, slices=True)]
    (accuracy,) = slice_metrics_table(runs, splits).query("metric == 'accuracy'").itertuples()
    if by_image:
        assert splits["role"].value_counts().to_dict() == {"train": 320, "validation": 40, "test": 40}
        assert splits["image"].is_unique
        assert leak(runs, "t", splits).endswith(
            "100% of test images have a relative in training, and nearest neighbour on pixels scores 100.0%"
        )
    else:
        assert accuracy.low < 0.5 < accuracy.high
        assert accuracy.high - accuracy.low > 0.25  # that of 40 people, not of 400 slices
        assert leak(runs, "t", splits) == ""


@pytest.mark.parametrize("flip", [False, True])
def test_augmentation_moves_a_mark_a_little_and_mirrors_only_if_asked(flip):
    batch = torch.zeros(50, 1, 64, 64)
    batch[..., 10:14, 14:18] = 1
    moved = augment_slices(batch, np.random.default_rng(0), flip)[:, 0]
    rows, columns = (
        (moved.sum(axis) ** 4 @ torch.arange(64.0)) / (moved.sum(axis) ** 4).sum(1) for axis in (2, 1)
    )
    assert 0.5 < (rows - 11.5).abs().max() < 6
    assert ((columns - 31.5).abs() - 16).abs().max() < 6
    assert (columns > 32).any() == flip


def test_slices_are_cut_at_their_heights_with_the_left_on_the_left(tmp_path):
    for name, patient in (("a", False), ("b", True)):
        save_volume(tmp_path / f"{name}.nii.gz", registered_volume(0, patient, voxel_mm=2))
    usable = pd.DataFrame({"subject": ["a", "b"], "image": ["a", "b"], "volume": ["a.nii.gz", "b.nii.gz"]})
    settings = Slices(size=64, count=3, from_mm=-50, to_mm=130)
    stack_cuts(tmp_path / "stack.npy", usable, tmp_path, settings, "percentile")
    stack = read_stack(tmp_path / "stack.npy")
    assert (stack.subjects, stack.images[3]) == (list("aabb"), "b at z = 40.5 mm")
    lost = stack.data[1] - stack.data[3] > 0.3  # the right precuneus, which lies behind
    assert lost[32:, 32:].sum() > 0.8 * lost.sum() > 0
    with pytest.raises(InputError, match=r"Set slices\.from_mm"):
        stack_cuts(tmp_path / "stack.npy", usable, tmp_path, Slices(from_mm=200, to_mm=300), "percentile")
