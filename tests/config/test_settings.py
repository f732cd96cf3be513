import pytest
import yaml

from neurokan.config.experiments import experiments
from neurokan.config.folders import with_absolute_paths
from neurokan.config.generate import generated_files
from neurokan.config.resolve import resolve
from neurokan.config.settings import Settings
from neurokan.errors import InputError
from samples import ROOT


def test_generated_files_are_current():
    files = generated_files(ROOT)
    # Users edit config.yaml, so it need only hold every setting.
    study_file = ROOT / "config/config.yaml"
    fresh, study = yaml.safe_load(files.pop(study_file)), yaml.safe_load(study_file.read_text())
    assert resolve(fresh) == resolve()
    assert (
        resolve() | {"training": experiments(resolve())["mpf-kansc"]["training"]} == Settings().model_dump()
    )
    assert all(
        study[key].keys() >= fresh[key].keys()
        for key in ("cohort", "preprocess", "qc", "training", "phantom")
    )
    assert [path.name for path, text in files.items() if path.read_text() != text] == [], (
        "run `make generate`"
    )


def test_controls_come_first_in_every_default_task():
    assert [next(iter(task)) for task in resolve()["tasks"].values()] == ["CN", "sMCI", "NonDemented"]


def test_a_task_is_replaced_whole():
    tasks = resolve({"tasks": {"cn-ad": {"NC": "well", "AD": "ill"}, "stages": "{}"}})["tasks"]
    assert list(tasks["cn-ad"].values()) == ["well", "ill"]
    assert (tasks["stages"], len(tasks["smci-pmci"])) == ({}, 2)


def test_later_layers_win_and_text_takes_the_settings_type():
    config = resolve(
        {"training": {"epochs": 3, "folds": 2, "voxel_mm": 2}, "tasks": {"cdr": {0: "CN", 0.5: "AD"}}},
        {"training": {"epochs": "7", "learning_rate": "1e-4", "voxel_mm": "null"}, "out": 2027},
        {"preprocess": {"engine": "none"}, "phantom": {"regions": "[Insula_L]"}},
    )
    training = config["training"]
    assert [training[key] for key in ("epochs", "folds", "learning_rate", "voxel_mm")] == [7, 2, 1e-4, None]
    assert (config["out"], config["preprocess"]["engine"]) == ("2027", "none")
    assert (config["tasks"]["cdr"], config["phantom"]["regions"]) == ({"0": "CN", "0.5": "AD"}, ["Insula_L"])
    assert resolve()["training"]["epochs"] is None


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        ({"training": {"epocs": 3}}, "Did you mean training.epochs"),
        ({"epochs": 3}, "Did you mean training.epochs"),
        ({"trainig": {"epochs": 3}}, "Did you mean training\\?"),
        ({"training": {"folds": 1}}, "training.folds: 1 is less than"),
        ({"training": {"epochs": "many"}}, "training.epochs: 'many' is not of type 'integer'"),
        ({"training": {"voxel_mm": -1}}, "training.voxel_mm"),
        ({"preprocess": {"engine": "spm"}}, "'builtin', 'fsl', 'none'"),
        ({"tasks": {"../up": {"a": "a"}}}, "does not match"),
        ({"tasks": {"ill": {True: "AD"}}}, "Quote the name"),
        ({"experiments": {"x": {"training": {"epocs": 3}}}}, "Did you mean training.epochs"),
        ({"experiments": {"x": {"model": {"planes": ["up"]}}}}, "experiments.x.model.planes.0"),
        ({"experiments": {"x": {"training": {"folds": 3}}}}, "all experiments share it"),
        ({"experiments": {"x": {"network": "resnet"}}}, "module:Class"),
        ({"experiments": {"x": {"epochs": 3}}}, "no setting experiments.x.epochs"),
        ({"experiments": {"x": {"of": "linear"}}}, "write mpf-kansc or karnet"),
        ({"experiments": {"karnet": {"network": "a:B"}}}, "KARNet itself"),
        ({"recipes": {"slices": {"folds": 3}}}, "no setting recipes.slices.folds"),
        ({"recipes": {"slices": {"epochs": 0}}}, "recipes.slices, as training.epochs"),
        ({"karnet": {"backbone": "../up"}}, "karnet.backbone"),
        ({"transfer": {"cn-ad": "smci-pmci"}}, "Break that circle"),
        ({"transfer": {"smci-pmci": "cn_ad"}}, "no task cn_ad"),
    ],
)
def test_a_wrong_setting_is_named(layer, message):
    with pytest.raises(InputError, match=message):
        resolve(layer)


@pytest.mark.parametrize(
    ("images", "out", "message"),
    [
        ("absent", "out", "does not exist"),
        ("out/preprocessed", "out/preprocessed/results", "inside the input folder"),
        ("out/preprocessed", "out", "where this run writes"),
    ],
)
def test_inputs_are_kept_apart_from_outputs(tmp_path, images, out, message):
    (tmp_path / "out/preprocessed").mkdir(parents=True)
    with pytest.raises(InputError, match=message):
        with_absolute_paths(resolve({"images": str(tmp_path / images), "out": str(tmp_path / out)}))


def test_experiments_merge_over_the_main_settings_and_can_be_switched_off():
    config = resolve(
        {"training": {"epochs": 3}, "experiments": {"slow": {"training": {"learning_rate": "1e-4"}}}},
        {"experiments": {"slow": {"model": {"planes": "[axial]"}}, "linear": "null"}},
    )
    found = experiments(config)
    assert list(found) == ["mpf-kansc", "covariates", "slow"]
    assert found["slow"]["training"] == found["mpf-kansc"]["training"] | {"learning_rate": 1e-4}
    assert (found["slow"]["model"]["planes"], len(config["model"]["planes"])) == (["axial"], 3)


def test_each_kind_of_cohort_gets_its_own_experiments_and_recipe():
    def found(*names, slices, **training):
        layers = (yaml.safe_load((ROOT / f"config/{name}.yaml").read_text()) for name in names)
        return experiments(resolve(*layers, {"training": training}), slices)

    assert list(found(slices=True)) == ["karnet", "linear", "covariates", "nearest"]
    assert list(found("paper", slices=True)) == ["karnet", "linear", "nearest"]
    assert [len(found("ablations", slices=slices)) for slices in (False, True)] == [16, 12]
    assert len(found("ablations", "comparators", slices=False)) == 16 + 9 + 4
    kept = resolve({"training": {"epochs": 40}}, yaml.safe_load((ROOT / "config/paper.yaml").read_text()))
    assert experiments(kept)["mpf-kansc"]["training"]["epochs"] == 100
    own = resolve(
        {"experiments": {"flat": {"karnet": {"grid_size": 5}}, "deep": {"model": {"attention": "mlp"}}}}
    )
    assert (experiments(own)["flat"]["network"], "deep" in experiments(own, slices=True)) == ("karnet", False)
    both = found("paper", "karnet", slices=False)
    assert [both[name]["training"]["epochs"] for name in ("mpf-kansc", "karnet")] == [100, 10]
    assert {
        one["training"]["epochs"] for one in found("paper", "karnet", slices=False, epochs=2).values()
    } == {2}


def test_the_paper_overlay_holds_the_fsl_one():
    fsl, paper = (yaml.safe_load((ROOT / f"config/{name}.yaml").read_text()) for name in ("fsl", "paper"))
    assert resolve(fsl)["preprocess"] == resolve(paper)["preprocess"] != resolve()["preprocess"]
