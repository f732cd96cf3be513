import numpy as np
import pandas as pd
import pytest

from neurokan.config.settings import Training
from neurokan.space.volume import Grid
from neurokan.tables import read_tsv
from neurokan.training import checkpoint
from neurokan.training.fold import train_fold
from neurokan.training.networks import Recipe
from neurokan.training.runs import Fold
from neurokan.training.stack import Stack

ROLES = ["train"] * 6 + ["validation"] * 2 + ["test"] * 2
EPOCHS = 4
DROPOUT = {"network": "stand_ins:with_dropout"}


class KilledError(Exception):
    pass


@pytest.fixture
def train(tmp_path, monkeypatch):
    """Train a fold, perhaps killed after an epoch. Returns its results, and the epochs that it ran."""
    monkeypatch.setattr(checkpoint, "_LARGEST_SHARE", np.inf)
    save = checkpoint.Checkpoint.save

    def call(name, killed_after=None, changed_row=None, classes=("CN", "AD"), network=None, code="", **more):
        epochs = []

        def saving(self, state):
            save(self, state)
            epochs.append(len(state["progress"][0]))
            if epochs[-1] == killed_after:
                raise KilledError

        monkeypatch.setattr(checkpoint.Checkpoint, "save", saving)
        data = np.random.default_rng(0).random((10, 32, 32, 32)).astype(np.float16)
        if changed_row is not None:
            data[changed_row, 0, 0, 0] = 2
        stack = Stack(data, list("abcdefghij"), Grid(data.shape[1:], np.eye(4)))
        splits = {"task": "t", "fold": 1, "repeat": 1, "subject": stack.subjects, "role": ROLES}
        fold = Fold(task="t", classes=["CN", "AD"], number=1, folder=tmp_path / name)
        training = Training(**{"epochs": EPOCHS, "device": "cpu"} | more)
        recipe = Recipe(network=network or "mpf-kansc", training=training)
        try:
            train_fold(fold, stack, pd.DataFrame(splits | {"class": [*classes] * 5}), recipe, code=code)
        except KilledError:
            return None, epochs
        assert not list(fold.folder.glob("checkpoint*"))
        history = read_tsv(fold.history).drop(columns="seconds").to_csv()
        return (fold.weights.read_bytes(), fold.predictions.read_text(), history), epochs

    return call


@pytest.mark.parametrize(
    ("recipe", "killed_after"),
    [({}, 2), (DROPOUT | {"optimiser": "sgd"}, 2), (DROPOUT, 1), (DROPOUT, EPOCHS)],
)
def test_a_killed_fold_goes_on_to_exactly_the_same_end(train, recipe, killed_after):
    undisturbed, _ = train("undisturbed", **recipe)
    train("killed", killed_after, **recipe)
    assert train("killed", **recipe) == (undisturbed, list(range(killed_after + 1, EPOCHS + 1)))


@pytest.mark.parametrize(
    ("change", "first_epoch"),
    [
        ({"learning_rate": 0.002}, 1),
        ({"seed": 1}, 1),
        ({"code": "edited"}, 1),
        ({"changed_row": 0}, 1),
        ({"changed_row": 7}, 1),
        ({"classes": ("AD", "CN")}, 1),
        ({"changed_row": 9}, 3),  # a test scan, which training never sees
    ],
)
def test_no_checkpoint_of_other_settings_or_data_is_taken_up(train, change, first_epoch):
    train("fold", killed_after=2, **DROPOUT)
    assert train("fold", **DROPOUT, **change)[1][0] == first_epoch


def test_a_damaged_checkpoint_is_passed_over(train, tmp_path):
    train("fold", killed_after=2, **DROPOUT)
    saved = tmp_path / "fold/checkpoint.pt"
    saved.write_bytes(saved.read_bytes()[:1000])
    assert train("fold", **DROPOUT)[1][0] == 1
