"""Baselines, transfer, the paper's recipe and the user's own network, on one fold."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from safetensors.torch import load_file

from neurokan.config.experiments import experiments
from neurokan.config.resolve import resolve
from neurokan.errors import InputError
from neurokan.files import read_json
from neurokan.models import MPFKANSC
from neurokan.space.volume import Grid
from neurokan.tables import read_tsv
from neurokan.training.baselines import covariates_fold, linear_fold, write_smoothed
from neurokan.training.fold import train_fold
from neurokan.training.networks import Recipe
from neurokan.training.runs import Fold
from neurokan.training.scans import Scans
from neurokan.training.schedule import constraint_ramp, halving
from neurokan.training.stack import Stack, read_stack
from samples import ROOT

SUBJECTS = [f"s{number:02d}" for number in range(20)]
ROLES = ["train"] * 6 + ["validation"] * 2 + ["test"] * 2


def overlay(name):
    return resolve(yaml.safe_load((ROOT / f"config/{name}.yaml").read_text()))


def main_training(config):
    return experiments(config)["mpf-kansc"]["training"]


def stack():
    """Every second subject has a dark corner."""
    volumes = np.random.default_rng(0).random((20, 32, 32, 32)).astype(np.float16)
    volumes[1::2, :12, :12, :12] = 0
    return Stack(volumes, SUBJECTS, Grid((32, 32, 32), np.diag([2.0, 2, 2, 1])))


def smoothed(folder, volumes):
    write_smoothed(folder / "smoothed.npy", volumes)
    return read_stack(folder / "smoothed.npy")


def roles(task="t", fold=1, subjects=SUBJECTS[:10], role=ROLES):
    columns = {"subject": subjects, "person": subjects, "role": role, "class": ["CN", "AD"] * 5}
    return pd.DataFrame({"task": task, "fold": fold, "repeat": 1, **columns})


def fold_in(folder, task="t", number=1):
    return Fold(task=task, classes=["CN", "AD"], number=number, folder=folder / f"{task}{number}")


def test_every_ablation_is_a_model_of_its_own_that_trains():
    found = [
        Recipe(**one) for one in experiments(overlay("ablations")).values() if one["network"] == "mpf-kansc"
    ]
    assert len({one.model_dump_json() for one in found}) == len(found) == 14
    torch.manual_seed(0)
    volumes, logits = torch.rand(2, 1, 64, 32, 32), set()
    for settings in {one.model.model_dump_json(): one.model for one in found}.values():
        torch.manual_seed(0)
        model = MPFKANSC(2, **settings.model_dump())
        (output := model(volumes)).sum().backward()
        assert all(one.grad is not None for name, one in model.named_parameters() if "weight" in name)
        assert len(model.backbones) == len(settings.planes)
        logits.add(output[0, 0].item())
    assert len(logits) == 10


def test_the_papers_schedules():
    assert [halving(epoch, 100) for epoch in (0, 19, 20, 99)] == [1, 1, 0.5, 1 / 16]
    for share, epochs in ((0, 1), (0.1, 10), (0.3, 30)):
        assert sum(0 < constraint_ramp(epoch, 100, share) < 1 for epoch in range(1, 101)) == epochs - 1


def test_only_the_papers_recipe_mirrors_scans():
    marked = stack()
    marked.data[:] = 0
    marked.data[:, 4, 16, 16] = 1
    scans, rng = Scans(marked, dict.fromkeys(SUBJECTS, 0), torch.device("cpu")), np.random.default_rng(0)
    for config, sides in ((resolve(), {False}), (overlay("paper"), {False, True})):
        ((volumes, _),) = scans.batches(20, rng, main_training(config)["flip"])
        assert set((volumes.nonzero()[:, 2] > 16).tolist()) == sides


def test_without_validation_subjects_the_last_epoch_counts(tmp_path):
    recipe = Recipe(training=main_training(overlay("paper")) | {"epochs": 3, "device": "cpu"})
    train_fold(fold := fold_in(tmp_path), stack(), roles(role=["train"] * 8 + ["test"] * 2), recipe)
    history = read_tsv(fold.history)
    assert (list(history["chosen"]), set(history["validation_loss"])) == (["false", "false", "true"], {""})


def test_a_task_starts_from_the_source_that_validated_best_unless_they_share_a_person(tmp_path):
    sources = [fold_in(tmp_path, "source", number) for number in (1, 2)]
    splits = pd.concat([roles("source", 1), roles("source", 2), roles("t", subjects=SUBJECTS[10:])])
    for source, loss in zip(sources, (0.5, 0.1), strict=True):
        train_fold(source, stack(), splits, Recipe(training={"epochs": 1, "seed": source.number}))
        source.history.write_text(f"validation_loss\tchosen\n0.01\tfalse\n{loss}\ttrue\n")
    frozen = Recipe(training={"epochs": 1, "transfer_learning_rate": 1e-12})
    train_fold(fold := fold_in(tmp_path), stack(), splits, frozen, sources)
    assert read_json(fold.about)["started_from"] == "source, fold 2"
    torch.testing.assert_close(*(load_file(one.weights)["classifier.weight"] for one in (fold, sources[1])))
    train_fold(fold, stack(), splits.replace({"person": {"s19": "s00"}}), frozen, sources)
    assert read_json(fold.about)["started_from"] is None


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ("absent:Net", "cannot be imported"),
        ("torch.nn:Identity", r"returns \(2, 1, 32"),
        ("os:getcwd", "a str"),
        ("torch.nn:Linear", "missing a required argument"),
    ],
)
def test_an_unusable_network_is_explained(tmp_path, network, message):
    with pytest.raises(InputError, match=message):
        train_fold(fold_in(tmp_path), stack(), roles(), Recipe(network=network))


@pytest.mark.parametrize("baseline", ["linear", "few landmarks", "covariates"])
def test_a_baseline_learns_and_is_blind_to_the_other_test_subjects(tmp_path, baseline):
    def predicted(volumes, ages, splits):
        fold = fold_in(tmp_path)
        if baseline != "covariates":
            linear_fold(fold, smoothed(tmp_path, volumes), splits, 5 if baseline == "few landmarks" else 99)
        else:
            sites = ["a", "a", None, "b"] * 2 + ["unseen"] * 12
            covariates_fold(fold, pd.DataFrame({"age": ages, "site": sites}, SUBJECTS), splits)
        return read_tsv(fold.predictions, ["p_AD"])

    ages, changed = [60, 80] * 10, stack()
    first = predicted(stack(), ages, roles())
    assert list(first["predicted"]) == ["CN", "AD"]
    changed.data[9:] = 5
    swapped = roles().assign(**{"class": ["CN", "AD"] * 4 + ["AD", "CN"]})
    assert predicted(changed, ages[:9] + [np.nan] * 11, swapped)["p_AD"][0] == pytest.approx(first["p_AD"][0])


def test_the_linear_baseline_needs_no_product_of_every_two_scans(tmp_path):
    count, rng = 3000, np.random.default_rng(0)
    subjects, volumes = list(map(str, range(count))), rng.random((count, 4, 4, 4))
    volumes[1::2, 0] += 1
    columns = {"subject": subjects, "person": subjects, "class": ["CN", "AD"] * (count // 2)}
    role = ["test"] * 20 + ["train"] * (count - 20)
    splits = pd.DataFrame({"task": "t", "fold": 1, "repeat": 1, "role": role, **columns})
    tracemalloc.start()
    linear_fold(fold := fold_in(tmp_path), Stack(volumes, subjects, Grid((4, 4, 4), np.eye(4))), splits, 30)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    tested = fold.tested(splits)
    assert (list(tested["predicted"]), peak < 2 * count**2) == (["CN", "AD"] * 10, True)


def test_a_fold_that_tests_no_one_or_trains_on_one_class_still_ends(tmp_path):
    fold = fold_in(tmp_path)
    for splits, tested in ((roles(role="train"), 0), (roles().assign(**{"class": ["CN"] * 9 + ["AD"]}), 2)):
        train_fold(fold, stack(), splits, Recipe(training={"epochs": 1}))
        assert len(fold.tested(splits)) == tested
        linear_fold(fold, smoothed(tmp_path, stack()), splits)
        assert len(fold.tested(splits)) == tested
