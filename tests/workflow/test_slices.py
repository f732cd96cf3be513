"""KARNet through the workflow: on slice images, and beside MPF-KANSC on volumes."""

import os
import re

import numpy as np
import pytest
from PIL import Image

from neurokan.tables import read_tsv
from samples import ROOT, brain_slices, nameless, write_registered_study, write_slices
from stand_ins import write_random_backbone

QUICK = ["--set=slices.size=32", "--set=training.epochs=1", "--set=training.folds=2"]


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    return [*QUICK, f"--set=karnet.weights={write_random_backbone(tmp_path_factory.mktemp('weights'))}"]


def test_slice_images_select_karnet_and_keep_people_apart(run, options, tmp_path):
    truth = write_slices(tmp_path / "in", nameless, per_class=5, labels=("non", "Very Mild", "mild"))
    for path in [path for path, number in truth.items() if number % 3 == 2 and number > 2]:
        (tmp_path / "in" / path).unlink()
    (tmp_path / "in/data/train/non/bad.png").write_text("no picture")
    command = ["run", "--images=in", "--out=out", *options]
    assert "stages, karnet: accuracy by slice" in run("neurokan", *command, cwd=tmp_path).stdout
    out = tmp_path / "out"
    tested = [
        read_tsv(path)["image"].map(truth) for path in out.glob("runs/karnet/*/*/image_predictions.tsv")
    ]
    assert (len(tested[0]) + len(tested[1]), set(tested[0]) & set(tested[1])) == (66, set())
    for table in ("metrics.tsv", "slice_metrics.tsv"):
        assert list(read_tsv(out / table)["experiment"].unique()) == ["karnet", "linear", "nearest"]
    page = (out / "report.html").read_text()
    assert all(
        text in page for text in ("MildDemented has 1 test subject", "bad.png", "Grad-CAM", "11 subjects")
    )
    assert not any(text in page for text in ("Leaky", "MPF-KANSC", str(tmp_path)))
    (row,) = re.findall(r"^\| `slice_metrics.tsv.*", (ROOT / "docs/outputs.md").read_text(), re.M)
    assert all(f"`{column}`" in row for column in read_tsv(out / "slice_metrics.tsv"))

    for name, pixels in {
        "brain": brain_slices(77, 1)[0],
        "disc": brain_slices(77, 0)[0] > 0.2,
        "ramp": np.tri(96),
    }.items():
        (tmp_path / "new").mkdir(exist_ok=True)
        Image.fromarray(np.uint8(255 * pixels)).save(tmp_path / f"new/{name}.png")
    run("neurokan", "predict", "--model=out/models/stages", "--images=new", "--out=predicted", cwd=tmp_path)
    rows = read_tsv(tmp_path / "predicted/predictions.tsv")
    assert list(rows["predicted"] != "") == list(rows["reason"] == "") == [True, False, False]
    assert "Grad-CAM" in (tmp_path / "predicted" / rows["page"][0]).read_text()

    os.utime(first := tmp_path / "in" / next(iter(truth)))
    assert "Nothing to be done" in run("neurokan", *command, cwd=tmp_path).stderr
    Image.open(first).rotate(1).save(first)
    assert "Nothing to be done" not in run("neurokan", *command, "--", "-n", cwd=tmp_path).stdout


def test_the_papers_split_is_labelled_wherever_its_figures_are(run, options, tmp_path):
    write_slices(tmp_path / "in", lambda label, n, at: f"{label}/sub-{n}_{at}.png")
    (tmp_path / "in/Non Demented/sub-0_9.png").write_text("no picture")
    environment = {name: value for name, value in os.environ.items() if name != "FSLDIR"}
    result = run(
        "neurokan",
        "run",
        "--images=in",
        "--out=out",
        "--config=paper",
        *options,
        cwd=tmp_path,
        env=environment,
    )
    label, out = "100% of test images have a relative in training", tmp_path / "out"
    assert result.stdout.startswith("72 of 73 slices passed")
    assert result.stdout.count(label) == result.stdout.count("stages, ") == 6
    for table in ("metrics", "slice_metrics", "breakdowns", "differences"):
        assert read_tsv(out / f"{table}.tsv")["caveat"].str.contains(label).all()
    assert (out / "report.html").read_text().count(label) >= 5


def test_both_models_run_on_one_cohort_and_the_same_folds(run, options, tmp_path):
    table = write_registered_study(tmp_path / "in", per_class=4)
    more = [
        "--config=karnet",
        "--set=preprocess.engine=none",
        "--set=slices.count=3",
        "--set=experiments.linear=null",
    ]
    run("neurokan", "run", "--images", table, "--out", tmp_path / "out", *options, *more)
    own, main = (
        read_tsv(tmp_path / f"out/runs/{name}/cn-ad/fold-1/image_predictions.tsv")
        for name in ("karnet", "mpf-kansc")
    )
    assert list(own["subject"]) == list(main["subject"].repeat(3))
    assert set(read_tsv(tmp_path / "out/differences.tsv")["experiment"]) == {"karnet"}
    assert all(
        text in (tmp_path / "out/report.html").read_text() for text in ("KARNet by slice", "Regions</h2>")
    )


def test_without_the_hub_or_a_folder_nothing_trains(run, tmp_path):
    write_slices(tmp_path / "in", nameless)
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    result = run("neurokan", "run", "--images=in", "--out=out", *QUICK, cwd=tmp_path, env=offline, status=1)
    assert "then set karnet.weights" in result.stderr
    assert not list(tmp_path.glob("out/runs/karnet/*/*/weights.safetensors"))
