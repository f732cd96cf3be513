"""The `neurokan` command, from the checkout and from a wheel."""

import json
import os
import subprocess
import sys
import zipfile

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from downloads import dxsum, series, touch, write_tables
from neurokan.space.volume import load_volume, save_volume
from neurokan.tables import read_tsv
from samples import ROOT, dice, mean_distance_mm, registered_volume, write_registered_study


def test_without_data_snakemake_says_what_to_fill_in(run, clone):
    message = run("snakemake", "--cores", 1, cwd=clone, status=1).stderr
    assert "Fill in `images` in config/config.yaml" in message
    assert "make demo" in message


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run"], "--images"),
        (["run", "--images", "absent"], "does not exist"),
        (["demo", "--set", "training.epoch=1"], "Did you mean training.epochs?"),
        (["demo", "--set", "epochs"], "KEY=VALUE"),
        (["demo", "--", "--dryrn"], "unrecognized arguments: --dryrn"),
        (["demo", "--config", "dmeo"], "neither a file nor a shipped overlay"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(run, tmp_path, arguments, message):
    (line,) = run("neurokan", *arguments, cwd=tmp_path, status=2).stderr.splitlines()
    assert message in line
    assert not any(tmp_path.iterdir())


def test_a_bad_table_is_the_last_thing_said(run, tmp_path):
    (tmp_path / "table.csv").write_text("id,path\n1,a.nii\n")
    result = run("neurokan", "run", "--images", "table.csv", cwd=tmp_path, status=1)
    assert "table.csv has no header row" in result.stderr.splitlines()[-1]


def test_unlabelled_scans_stop_a_study_before_any_heavy_work_but_can_be_preprocessed(run, tmp_path):
    write_registered_study(tmp_path / "in", per_class=1)
    options = ["--images", tmp_path / "in", "--out", tmp_path / "out", "--set", "preprocess.engine=none"]
    assert "No scan has a label" in run("neurokan", "run", *options, status=1).stderr
    assert not (tmp_path / "out/preprocessed").exists()
    assert "No label: 2 subjects, 2 scans" in run("neurokan", "cohort", *options).stdout
    assert "2 of 2 scans passed" in run("neurokan", "preprocess", *options).stdout


def test_cohort_prints_counts_that_add_up_and_follows_a_corrected_table(run, tmp_path):
    images, histories = tmp_path / "in {x} $y", {"999_S_0001": "1@0", "999_S_0002": "2@0 2@12"}
    touch(images, *map(series, [*histories, "999_S_0003"]))
    options = ["cohort", "--images", write_tables(images, dx=dxsum(histories)), "--out", tmp_path / "out"]
    assert run("neurokan", *options).stdout.splitlines()[:5] == [
        "Read dx.csv (DXSUM).",
        "3 people: 1 in the cohort, 2 left out.",
        "CN: 1 subjects, 1 scans",
        "Left out, MCI, with follow-up too short to tell: 1",
        "Left out, not in the diagnosis tables: 1",
    ]
    write_tables(images, dx=dxsum(histories | {"999_S_0002": "2@0 3@12"}))
    assert "pMCI: 1 subjects" in run("neurokan", *options).stdout


def test_the_papers_label_rule_is_named_wherever_its_figures_appear(run, tmp_path):
    histories = {f"999_S_000{number}": ["2@0", "2@0 3@12"][number % 2] for number in range(1, 9)}
    for number, subject in enumerate(histories):
        save_volume(tmp_path / "in" / series(subject, name="t1.nii"), registered_volume(number, number % 2))
    options = [
        "run",
        "--images",
        write_tables(tmp_path / "in", dx=dxsum(histories)),
        "--out",
        tmp_path / "out",
    ]
    options += ["--set=preprocess.engine=none", "--set=training.folds=2", "--set=training.epochs=1"]
    assert "too short to tell: 4" in run("neurokan", *options, status=1).stderr
    assert "paper's label rule" in run("neurokan", *options, "--config", "paper").stdout
    assert read_tsv(tmp_path / "out/metrics.tsv")["caveat"].str.contains("paper's label rule").all()
    assert "Loose labels" in (tmp_path / "out/report.html").read_text()


def test_two_tasks_run_side_by_side_and_a_class_of_one_does_not_stop_them(run, tmp_path):
    table = write_registered_study(tmp_path / "in", per_class=5)
    labels = ["NonDemented"] * 5 + ["MildDemented"] * 4 + ["ModerateDemented"]
    pd.read_csv(table).assign(label=labels).to_csv(table, index=False)
    merged = "tasks.any={NonDemented: well, MildDemented: ill, ModerateDemented: ill}"
    settings = [merged, "preprocess.engine=none", "training.folds=2", "training.epochs=1"]
    run(
        "neurokan", "run", "--images", table, "--out", tmp_path / "out", *(f"--set={one}" for one in settings)
    )
    metrics = read_tsv(tmp_path / "out/metrics.tsv", ["value", "low", "high"])
    assert metrics["task"].value_counts().to_dict() == {"any": 12, "stages": 8}
    assert (metrics["value"].between(metrics["low"], metrics["high"])).all()
    regions = read_tsv(tmp_path / "out/regions.tsv")
    assert regions[regions["default"] == "true"]["task"].value_counts().to_dict() == {
        "any": 168,
        "stages": 168,
    }
    assert "ModerateDemented has 1" in (tmp_path / "out/report.html").read_text()


def test_the_snakefile_needs_nothing_that_snakemake_does_not_bring(clone):
    absent = ["numpy", "pandas", "torch", "nibabel", "scipy", "typer", "pydicom"]
    # Snakemake comes first, since its SLURM plugin needs some of them.
    code = f"import sys; from snakemake.cli import main; sys.modules.update(dict.fromkeys({absent})); main()"
    command = [sys.executable, "-c", code, "-n", "--configfile", "config/demo.yaml"]
    result = subprocess.run(command, cwd=clone, capture_output=True, text=True, check=False)
    assert "rule phantom:" in result.stdout, result.stderr


def test_jobs_need_nothing_that_only_the_host_has():
    absent = ["jsonschema", "psutil", "yaml", "snakemake", "typer"]
    scripts = [str(path) for path in (ROOT / "workflow/scripts").glob("*.py")]
    code = (
        f"import sys, runpy; sys.modules.update(dict.fromkeys({absent})); [*map(runpy.run_path, {scripts})]"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


def test_a_small_demo_runs_from_the_wheel_and_recovers_the_truth(run, tmp_path):
    run("hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    settings = [
        "phantom.subjects_per_class=4",
        "training.folds=2",
        "training.epochs=1",
        "training.voxel_mm=6",
    ]
    options = [part for setting in settings for part in ("--set", setting)]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    result = run("neurokan", "demo", "--out", "out", *options, cwd=tmp_path, env=environment)
    out = tmp_path / "out"
    assert result.stdout.splitlines()[-1] == str(out / "report.html")
    assert "site/neurokan/_workflow/Snakefile" in "".join(
        log.read_text() for log in out.glob(".snakemake/log/*")
    )
    page, planted = (out / "report.html").read_text(), read_tsv(out / "phantom/scans.tsv")
    assert all(
        text in page for text in ("Synthetic data", "Male / female", "the diagnosis reverted", "ADNI4")
    )
    assert "between slices 29 and 31" in page
    assert set(read_tsv(out / "metrics.tsv")["task"]) == {"cn-ad", "smci-pmci"}
    assert read_tsv(out / "cohort/excluded.tsv")["reason"].nunique() == 5
    qc = read_tsv(out / "preprocessed/qc.tsv").assign(label=read_tsv(out / "cohort/scans.tsv")["label"])
    usable = qc[qc["status"] == "ok"].assign(image="scans/" + qc["image"])
    assert len(usable.merge(planted)) == len(planted) == len(qc) - 1
    assert set(usable["synthetic"]) == {"true"}
    for subject, path in zip(usable["subject"], usable["volume"], strict=True):
        folder, truth = (out / "preprocessed" / path).parent, out / "phantom/truth"
        (matrix,), (mask,), (volume,) = (
            folder.glob(f"*_{end}") for end in ("xfm.txt", "desc-brain_mask.nii.gz", "desc-crop_T1w.nii.gz")
        )
        true_matrix = np.array(json.loads((truth / f"{subject}.json").read_text())["to_template"])
        assert mean_distance_mm(np.loadtxt(matrix), true_matrix) < 2
        masks = (load_volume(path).reoriented().data > 0 for path in (mask, truth / f"{subject}_mask.nii.gz"))
        assert dice(*masks) > 0.95
        assert nib.load(volume).shape == (160, 192, 160)
