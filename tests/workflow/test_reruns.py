"""What runs again after each change: nothing too much, and nothing too little."""

import os
import shutil

import pytest

from neurokan.space.atlas import aal3
from neurokan.space.volume import save_volume
from neurokan.tables import read_tsv
from samples import registered_volume

REGIONS = {"rank_regions": 1, "regions": 1, "report": 1}
TRAINING = {"train": 2, "saliency": 2, "metrics": 1, "bundle": 1} | REGIONS
COHORT = {"qc_gate": 1, "split": 1, "stack_volumes": 1, "smooth_volumes": 1, "baseline": 2} | TRAINING


def edit(study, module, addition="\n# edited\n"):
    with (study.clone / "src/neurokan" / module).open("a") as file:
        file.write(addition)


def test_nothing_runs_after_a_move_a_fresh_clone_and_a_touch(study, copied):
    for path in [*copied.table.parent.iterdir(), *copied.clone.rglob("*.*")]:
        os.utime(path)
    (copied.out / "work/volumes.npy").unlink()  # as a user may, to free the disk
    again = copied.snakemake(slurm={"account": "another"})
    assert "Nothing to be done" in again.stderr
    assert again.stdout == study.first.stdout.replace(str(study.out), str(copied.out))


@pytest.mark.parametrize(
    ("module", "jobs"),
    [
        ("report/press.css", {"report": 1}),
        ("models/kan.py", TRAINING),
        ("preprocess/fsl.py", {}),
        ("preprocess/read.py", {"take_registered": 18, "qc": 1} | COHORT),
    ],
)
def test_an_edit_runs_what_uses_that_code(copied, module, jobs):
    edit(copied, module)
    assert copied.planned() == jobs


def test_a_training_setting_runs_training_onward(copied):
    assert copied.planned(training={"epochs": 3}) == TRAINING


def test_an_added_experiment_runs_alone_to_its_scores(copied):
    added = {"axial": {"model": {"planes": ["axial"]}}}
    assert copied.planned(experiments=added) == {"train": 2, "metrics": 1, "report": 1}


def test_another_atlas_runs_only_the_regions_and_the_report(copied, tmp_path):
    save_volume(tmp_path / "atlas.nii.gz", aal3().labels)
    assert copied.planned(explain={"atlas": str(tmp_path / "atlas.nii.gz")}) == REGIONS


def test_jobs_run_the_edited_code_not_an_installed_copy(copied):
    edit(copied, "report/page.py", "\nrender = lambda *_: 'edited'\n")
    assert copied.ran() == {"report"}
    assert (copied.out / "report.html").read_text() == "edited"


def test_a_new_covariate_trains_only_its_baseline(copied):
    header, *rows = copied.table.read_text().splitlines()
    copied.table.write_text("\n".join([f"{header},age", *(f"{row},70" for row in rows)]))
    ran = copied.ran("--until", "metrics")
    assert {name.rpartition("/")[0] for name in ran if "/" in name} == {"baseline/covariates/cn-ad"}


def test_a_corrected_diagnosis_repeats_no_preprocessing(copied):
    copied.table.write_text(copied.table.read_text().replace("0.nii.gz,CN", "0.nii.gz,AD", 1))
    assert copied.ran("--", "preprocess") == {"cohort", "qc"}
    assert read_tsv(copied.out / "cohort/scans.tsv")["label"][0] == "AD"
    assert copied.planned().keys() >= {"split", *TRAINING}


def test_only_added_replaced_or_deleted_scans_are_preprocessed_and_then_the_cohort_follows(copied):
    save_volume(copied.table.parent / "3.nii.gz", registered_volume(99, True))
    save_volume(copied.table.parent / "new.nii.gz", registered_volume(98, True))
    copied.table.write_text(copied.table.read_text() + "new,new.nii.gz,AD\n")
    shutil.rmtree(copied.out / "preprocessed/sub-005")
    scans = {f"take_registered/sub-{name}" for name in ("003", "005", "new")}
    assert copied.ran("--", "preprocess") == {"cohort", "qc", *scans}
    assert copied.planned() == COHORT
