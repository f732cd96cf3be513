import hashlib
import json

import pytest
import torch

from neurokan.config.bundle import PREPROCESSING, with_bundles_settings
from neurokan.config.resolve import resolve
from neurokan.errors import InputError
from neurokan.models import MPFKANSC
from neurokan.predict.bundle import fit_temperature, load_bundle
from neurokan.training.fold import weights_of

CPU = torch.device("cpu")
# Users hold cards like this one. It must load in every release, so never edit it.
FORMAT_1 = {
    "format_version": 1,
    "neurokan": "0.3.0",
    "task": "mine",
    "classes": ["well", "ill"],
    "class_of": {"CN": "well", "AD": "ill"},
    "cohort": {"horizon_months": 24},
    "network": "mpf-kansc",
    "model": {"planes": ["axial"], "attention": "kan", "pooling": "mean"},
    "preprocessing": {
        "engine": "fsl",
        "extractor": "hd-bet",
        "correct_bias": False,
        "voxel_mm": 5.0,
        "scaling": "maximum",
        "shape": [32, 38, 32],
        "affine": [[5, 0, 0, -78], [0, 5, 0, -111], [0, 0, 5, -70], [0, 0, 0, 1]],
    },
    "controls": None,
    "temperature": 1.2,
    "subjects": {"well": 8, "ill": 8},
    "validation": {"auc": {"value": 0.9, "low": 0.7, "high": 1.0}},
    "caveat": "",
    "synthetic": True,
    "usual_slices": None,
    "trained_on": [],
}


def write(folder, **changes):
    content = weights_of(MPFKANSC(planes=["axial"]))
    (folder / "fold-1.safetensors").write_bytes(content)
    folds = [{"file": "fold-1.safetensors", "sha256": hashlib.sha256(content).hexdigest()}]
    (folder / "card.json").write_text(json.dumps(FORMAT_1 | {"folds": folds} | changes))


def settings_for(folder):
    return with_bundles_settings(resolve({"predict": {"model": str(folder)}, "out": str(folder / "out")}))


def test_format_1_loads_and_dictates_the_preprocessing_and_the_task(tmp_path):
    write(tmp_path)
    (model,) = load_bundle(tmp_path, CPU).models
    layout = sorted((name, *value.shape) for name, value in model.state_dict().items())
    assert hashlib.sha256(repr(layout).encode()).hexdigest()[:12] == "8e2dc6347462"  # that of stored weights
    config = settings_for(tmp_path)
    assert [config["preprocess"][name] for name in PREPROCESSING] == ["fsl", "hd-bet", False]
    assert config["cohort"]["horizon_months"] == 24
    assert {name: task for name, task in config["tasks"].items() if task} == {"mine": FORMAT_1["class_of"]}


@pytest.mark.parametrize(
    "changes",
    [
        {"network": "os:getcwd"},
        {"network": "karnet", "model": {"backbone": "hf-hub:some/one"}},
        {"folds": [{"file": "../fold-1.safetensors", "sha256": ""}]},
        {"folds": [{"file": "fold-1.safetensors", "sha256": "other"}]},
        {"model": {"planes": ["coronal"]}},
    ],
)
def test_a_card_can_name_nothing_but_its_own_whole_files_and_a_known_network(tmp_path, changes):
    write(tmp_path, **changes)
    with pytest.raises(InputError, match="Copy the bundle again"):
        load_bundle(tmp_path, CPU)


def test_a_later_format_and_a_wrong_folder_are_explained(tmp_path):
    (folder := tmp_path / "models/mine").mkdir(parents=True)
    write(folder, format_version=2)
    with pytest.raises(InputError, match="Upgrade neurokan"):
        settings_for(folder)
    with pytest.raises(InputError, match=r"no model bundle.*models/mine"):
        settings_for(tmp_path)


def test_predicting_and_a_study_do_not_share_a_folder(tmp_path):
    write(tmp_path)
    (tmp_path / "out/pages").mkdir(parents=True)
    with pytest.raises(InputError, match="predicting would overwrite"):
        settings_for(tmp_path)
    (tmp_path / "out/work/predicting").mkdir(parents=True)
    with pytest.raises(InputError, match="a study would overwrite"):
        with_bundles_settings(resolve({"out": str(tmp_path / "out")}))


def test_the_temperature_undoes_overconfidence_but_a_few_right_answers_barely_move_it():
    torch.manual_seed(0)
    logits = torch.randn(3000, 2)
    targets, subjects = torch.multinomial(logits.softmax(1), 1)[:, 0], list(map(str, range(3000)))
    assert fit_temperature(3 * logits, targets, subjects) == pytest.approx(3, rel=0.15)
    assert 0.6 < fit_temperature(logits, logits.argmax(1), list("abcd") * 750) < 1
