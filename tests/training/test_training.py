import numpy as np
import pandas as pd
import pytest
import torch
from torch.nn import functional as F

from neurokan.config.settings import Training
from neurokan.errors import InputError
from neurokan.models import MPFKANSC
from neurokan.space.volume import Grid
from neurokan.tables import read_tsv
from neurokan.training.fold import train_fold
from neurokan.training.hardware import has_native_bf16, mixed_precision
from neurokan.training.loop import fit, predict
from neurokan.training.networks import Recipe
from neurokan.training.runs import Fold
from neurokan.training.scans import Scans
from neurokan.training.schedule import constraint_ramp
from neurokan.training.stack import Stack
from neurokan.training.volumes import network_input
from samples import registered_volume

CPU = torch.device("cpu")
ROLES = ["train"] * 6 + ["validation"] * 2 + ["test"] * 2


def noise_stack():
    volumes = np.random.default_rng(0).random((10, 32, 32, 32)).astype(np.float16)
    return Stack(volumes, list("abcdefghii"), Grid((32, 32, 32), np.eye(4)))


def scans_of(stack, subjects):
    return Scans(stack, {subject: ord(subject) % 2 for subject in subjects}, CPU)


def test_the_constraint_follows_the_paper_and_reaches_its_weight_in_any_run():
    assert [constraint_ramp(epoch, 100, 0.2) for epoch in (1, 20, 21, 30, 40, 100)] == [0, 0, 0.05, 0.5, 1, 1]
    assert all(constraint_ramp(epochs, epochs, 0.8) == 1 for epochs in range(1, 30))


def test_a_hot_voxel_and_the_scanners_units_change_nothing():
    volume = registered_volume(0, False, voxel_mm=2)
    hot = volume.data * 1000
    hot[40, 50, 40] = 1e9
    difference = network_input(volume.with_data(hot), None).data - network_input(volume, None).data
    assert np.count_nonzero(np.abs(difference) > 1e-3) == 1


def test_a_coarser_grid_covers_the_same_place_and_is_never_finer():
    volume = registered_volume(0, False, voxel_mm=2)
    coarse = network_input(volume, 4)
    assert coarse.data.shape == (40, 48, 40)
    np.testing.assert_allclose(coarse.affine, volume.coarsened(4).affine)
    assert network_input(volume, 1).data.shape == volume.data.shape


def test_training_batches_shift_by_one_voxel_and_keep_their_targets():
    stack = noise_stack()
    stack.data[:] = 0
    stack.data[:, 10, 11, 12] = np.arange(1, 11)
    scans, shifts, rng = scans_of(stack, "abcdefg"), set(), np.random.default_rng(0)
    for _ in range(8):
        batches = list(scans.batches(3, rng))
        assert len(batches) == scans.training_steps(3) == 2
        for volumes, targets in batches:
            assert (volumes.amax((1, 2, 3, 4)) % 2 == targets).all()
            shifts |= {
                tuple(place) for place in (volumes.nonzero()[:, 2:] - torch.tensor([10, 11, 12])).tolist()
            }
    assert shifts == {tuple(sign * np.eye(3, dtype=int)[axis]) for axis in range(3) for sign in (1, -1)}
    assert torch.cat([volumes for volumes, _ in scans.batches(3)])[:, 0, 10, 11, 12].tolist() == [
        *range(1, 8)
    ]


def test_the_model_is_left_at_the_best_epoch_after_the_ramp():
    torch.manual_seed(0)
    model, validation = MPFKANSC(), scans_of(noise_stack(), "gh")
    history = fit(model, scans_of(noise_stack(), "abcdef"), validation, Training(epochs=8))
    eligible = history[history["constraint_weight"] == 0.2]
    assert list(eligible["epoch"]) == [4, 5, 6, 7, 8]
    (chosen,) = history.index[history["chosen"] == "true"]
    assert chosen == eligible["validation_loss"].idxmin()
    loss = F.cross_entropy(predict(model, validation, 4), validation.targets).item()
    assert loss == pytest.approx(history["validation_loss"][chosen])


def test_a_trained_model_scores_its_training_scans_as_it_did_in_training():
    torch.manual_seed(0)
    stack = noise_stack()
    model, train = MPFKANSC(planes=["axial"]), scans_of(stack, "abcd")
    fit(model, train, scans_of(stack, ""), Training(epochs=2, learning_rate=0.02))
    ((volumes, _),) = train.batches(4, np.random.default_rng(0))
    first = model.backbones["axial"][0]
    torch.testing.assert_close(first.eval()(volumes), first.train()(volumes), atol=0.01, rtol=0.01)


def test_test_scans_and_labels_leave_no_trace_in_the_weights(tmp_path):
    def trained(name, stack, test_class):
        classes = ["CN", "AD"] * 4 + [test_class]
        splits = pd.DataFrame(
            {
                "task": "t",
                "fold": 1,
                "repeat": 1,
                "subject": list("abcdefghi"),
                "role": ROLES[:9],
                "class": classes,
            }
        )
        fold = Fold(task="t", classes=["CN", "AD"], number=1, folder=tmp_path / name)
        train_fold(fold, stack, splits, Recipe(training=Training(epochs=2, device="cpu")))
        return fold.weights.read_bytes(), read_tsv(fold.predictions, ["p_CN", "p_AD"])

    other_test, other_train = noise_stack(), noise_stack()
    other_test.data[8:] = 0
    other_train.data[0] = 0
    weights, predictions = trained("first", noise_stack(), "CN")
    assert weights == trained("test", other_test, "AD")[0] != trained("train", other_train, "CN")[0]
    assert list(predictions["subject"]) == ["i"]  # its two scans give one prediction
    assert predictions["p_CN"][0] + predictions["p_AD"][0] == pytest.approx(1)


def test_a_diverging_loss_is_a_clear_error():
    scans = scans_of(noise_stack(), "abcd")
    with pytest.raises(InputError, match=r"Lower training\.learning_rate"):
        fit(MPFKANSC(), scans, scans, Training(epochs=3, learning_rate=1e30))


@pytest.mark.parametrize("native", [False, True])
def test_bf16_is_used_only_where_the_processor_has_it(monkeypatch, native):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert has_native_bf16(CPU) == native
    torch.manual_seed(0)
    model, volumes = MPFKANSC().eval(), torch.rand(1, 1, 32, 32, 32)
    with mixed_precision(CPU):
        assert model.backbones["axial"](volumes).dtype == (torch.bfloat16 if native else torch.float32)
        logits = model(volumes)
    torch.testing.assert_close(logits, model(volumes), atol=0.01, rtol=0.01)
    scans = scans_of(noise_stack(), "ab")
    assert fit(model, scans, scans, Training(epochs=1))["train_loss"][0] == pytest.approx(0.7, abs=0.1)
