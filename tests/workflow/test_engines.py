"""The engines and extractors through the workflow."""

import os
import re

import nibabel as nib
import numpy as np
import pytest

from neurokan.phantom.head import make_head
from neurokan.space.template import CROP
from neurokan.space.volume import load_volume, save_volume
from neurokan.tables import read_tsv
from samples import dice, in_another_axis_order, left_is_darker, mean_distance_mm, write_registered_study
from stand_ins import NEEDS_FSL, write_fsl, write_random_weights

WITHOUT_FSL = {name: value for name, value in os.environ.items() if name != "FSLDIR"}


@pytest.fixture(scope="module")
def head():
    return make_head(11, ["Putamen_L"], atrophy=1, voxel_mm=2)


@pytest.fixture
def preprocess(run, head, tmp_path):
    save_volume(tmp_path / "in put/a.nii.gz", in_another_axis_order(head.scan))
    options = ["preprocess", "--images", tmp_path / "in put", "--out", tmp_path / "o ut"]
    return lambda *arguments, **more: run("neurokan", *options, *arguments, **more)


@pytest.mark.parametrize("tools", ["stand-in", pytest.param("real", marks=NEEDS_FSL)])
def test_the_fsl_engine_writes_what_the_built_in_one_does(preprocess, head, tmp_path, tools):
    environment = os.environ | ({"FSLDIR": str(write_fsl(tmp_path / "fsl"))} if tools == "stand-in" else {})
    out, stored, names = tmp_path / "o ut/preprocessed", in_another_axis_order(head.mask), []
    for engine in ("builtin", "fsl"):
        assert (
            "1 of 1 scans passed" in preprocess(f"--set=preprocess.engine={engine}", env=environment).stdout
        )
        (matrix,), (mask,), (volume,) = (out.rglob(f"*_{end}") for end in ("xfm.txt", "mask.*", "T1w.nii.gz"))
        assert mean_distance_mm(np.loadtxt(matrix), head.to_template) < 2.5
        np.testing.assert_array_equal(load_volume(volume).affine, CROP.affine)
        assert left_is_darker(load_volume(volume))
        assert dice(load_volume(mask).data > 0, stored.data > 0) > 0.95
        for affine, code in (
            nib.load(mask).get_sform(coded=True),
            nib.load(mask).get_qform(coded=True),
        ):  # R12
            np.testing.assert_allclose(affine, stored.affine, atol=1e-4)
            assert code
        names.append(sorted(path.name for path in out.rglob("*")))
    assert names[0] == names[1]


def test_a_missing_tool_stops_the_run_before_any_scans_job(run, preprocess, tmp_path):
    assert "set FSLDIR" in preprocess("--config=fsl", env=WITHOUT_FSL, status=1).stderr
    (write_fsl(tmp_path / "fsl") / "bin/fast").unlink()
    broken = WITHOUT_FSL | {"FSLDIR": str(tmp_path / "fsl")}
    assert "lacks bin/fast" in preprocess("--config=fsl", env=broken, status=1).stderr
    assert [path.name for path in (tmp_path / "o ut/logs").rglob("*.log")] == ["cohort.log"]
    run("neurokan", "cohort", "--config=paper", "--images=in put", cwd=tmp_path, env=WITHOUT_FSL)


def test_hd_bet_runs_from_named_weights_and_r14_its_crash_is_not_the_scans_fault(preprocess, tmp_path):
    options = ["--set=preprocess.extractor=hd-bet", f"--set=preprocess.hd_bet_weights={tmp_path / 'weights'}"]
    write_random_weights(tmp_path / "weights")
    (tmp_path / "crashing/nnunetv2").mkdir(parents=True)
    (tmp_path / "crashing/nnunetv2/__init__.py").write_text(
        "import os; print('done', flush=True); os.kill(os.getpid(), 7)"
    )
    crashed = preprocess(*options, env=os.environ | {"PYTHONPATH": str(tmp_path / "crashing")}, status=1)
    assert "logs/extract_brain/sub-a.log" in crashed.stderr
    assert not [*(tmp_path / "o ut").glob("work/brains/*"), *(tmp_path / "o ut").glob("preprocessed/**/*.*")]
    assert "Ran 3 jobs" in preprocess(*options).stderr  # the scan's two, and the table
    (row,) = read_tsv(tmp_path / "o ut/preprocessed/qc.tsv").itertuples()
    # Random weights find no brain, which QC must notice.
    assert (row.status, bool(row.brain_ml)) == ("failed", True)
    assert (tmp_path / "o ut/preprocessed" / row.picture).exists()


def test_a_later_stage_never_repeats_brain_extraction(run, clone, head, tmp_path):
    save_volume(tmp_path / "in/a.nii.gz", head.scan)
    options = ["--cores=2", "--config", f"images={tmp_path / 'in'}", f"out={tmp_path / 'out'}"]
    run("snakemake", "preprocess", *options, cwd=clone)

    def planned(*settings):
        said = run("snakemake", "preprocess", "-n", *options, *settings, cwd=clone).stdout
        return set(re.findall(r"^ *rule (\w+):", said, re.M))

    assert planned() == set()
    assert planned("preprocess={correct_bias: false}") == {"normalise", "qc", "preprocess"}
    for module in ("bias", "register", "quality", "cache"):
        with (clone / f"src/neurokan/preprocess/{module}.py").open("a") as file:
            file.write("# edited\n")
    assert planned() == {"normalise", "qc", "preprocess"}


def test_the_gate_stops_training_and_an_overrule_repeats_no_scan(run, tmp_path):
    table = write_registered_study(tmp_path / "in", per_class=5)
    for number in (0, 1, 2):
        volume = load_volume(tmp_path / f"in/{number}.nii.gz")
        save_volume(tmp_path / f"in/{number}.nii.gz", volume.with_data(np.roll(volume.data, 12, 0)))
    options = ["run", "--images", table, "--out", tmp_path / "out", "--set=preprocess.engine=none"]
    assert "3 of 10 scans failed QC" in run("neurokan", *options, status=1).stderr
    assert len(list((tmp_path / "out").rglob("*desc-crop*"))) == 7
    assert not (tmp_path / "out/splits.tsv").exists()
    (tmp_path / "mine.csv").write_text("subject,status\n000,ok\n001,ok\n")
    options += [f"--set=qc.overrules={tmp_path / 'mine.csv'}", "--", "--until", "split", "stack_volumes"]
    assert "Ran 4 jobs" in run("neurokan", *options).stderr
    assert read_tsv(tmp_path / "out/splits.tsv")["subject"].nunique() == 9
