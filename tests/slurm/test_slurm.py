"""Studies through a real SLURM. `make test-slurm` starts one."""

import os
import re
import subprocess
import time
from collections import Counter

import pytest

from neurokan.tables import read_tsv
from samples import ROOT, write_registered_study
from studies import Study, call

pytestmark = pytest.mark.skipif("NEUROKAN_TEST_SLURM" not in os.environ, reason="run by `make test-slurm`")
PLACES = {"account": "study", "partition": "cpu", "gpu_partition": "gpu"}
SMALL_NODE = ["--cores=2", "--slurm-init-seconds-before-status-checks=3", "--seconds-between-status-checks=3"]
PROFILE = ["--profile=profiles/slurm", *SMALL_NODE]


def submitted(out):
    """What SLURM knows of each job that ran for this folder."""
    lines = subprocess.check_output(["scontrol", "--oneliner", "show", "job"], text=True).splitlines()
    return [dict(re.findall(r"(\w+)=(\S+)", line)) for line in lines if str(out) in line]


@pytest.fixture
def study(tmp_path):
    study = Study(tmp_path)
    write_registered_study(study.table.parent, per_class=4)
    return study


def test_a_wrong_partition_is_refused_before_any_job(study):
    said = study.snakemake(*PROFILE, status=1, slurm={"partition": "cpus"}).stderr
    assert "invalid partition specified: cpus" in said
    assert not list(study.out.glob("logs/*.log"))


def test_training_outlasts_a_killed_run_and_a_time_limit(study):
    settings = {"slurm": PLACES, "training": {"epochs": 300}, "experiments": {"linear": None}}
    fold = "runs/mpf-kansc/cn-ad/fold-1"
    arguments = [*PROFILE, "--", f"{fold}/about.json"]

    def training(state):
        return [job for job in submitted(study.out) if "train" in job["Comment"] and job["JobState"] == state]

    def wait_for_an_epoch():
        since, checkpoint = time.time(), study.out / fold / "checkpoint.pt"
        while not (checkpoint.exists() and checkpoint.stat().st_mtime > since):
            assert process.poll() is None, (study.folder / "console").read_text()
            time.sleep(0.2)

    process = study.start(*arguments, **settings)
    wait_for_an_epoch()
    process.kill()
    process.wait()
    (left_behind,) = training("RUNNING")
    process = study.start(*arguments, **settings)
    while not training("CANCELLED"):
        assert process.poll() is None
        time.sleep(0.2)
    wait_for_an_epoch()
    (second,) = training("RUNNING")
    subprocess.run(["scontrol", "update", f"job={second['JobId']}", "EndTime=now"], check=True)
    assert process.wait() == 0, (study.folder / "console").read_text()

    ((cancelled,), (_,), (third,)) = map(training, ("CANCELLED", "TIMEOUT", "COMPLETED"))
    assert cancelled["JobId"] == left_behind["JobId"]
    assert third["TimeLimit"] > second["TimeLimit"]
    assert int(third["MinMemoryNode"][:-1]) > int(second["MinMemoryNode"][:-1])
    assert "Going on after epoch" in (study.out / "logs/train/mpf-kansc/cn-ad/fold-1.log").read_text()
    weights = (study.out / fold / "weights.safetensors").read_bytes()
    study.snakemake("--cores=2", "--force", "--", f"{fold}/about.json", **settings)
    assert (study.out / fold / "weights.safetensors").read_bytes() == weights


def test_the_demo_runs_in_groups_and_r20_only_networks_ask_for_a_gpu(tmp_path):
    sets = [f"--set=slurm.{name}={value}" for name, value in PLACES.items()]
    call("neurokan", "demo", "--out", tmp_path / "out", *sets, "--", *SMALL_NODE, cwd=ROOT)
    metrics = read_tsv(tmp_path / "out/metrics.tsv", ["value"]).query(
        "metric == 'auc' and experiment != 'covariates'"
    )
    assert metrics["value"].min() > 0.8
    jobs = submitted(tmp_path / "out")
    assert {(job["JobState"], job["Account"]) for job in jobs} == {("COMPLETED", "study")}
    rules = Counter((re.sub("^rule_|_wildcards.*", "", job["Comment"]), job["Partition"]) for job in jobs)
    assert {rule for rule, partition in rules if partition == "gpu"} == {"train", "saliency", "bundle"}
    assert all(("TresPerJob" in job) == (job["Partition"] == "gpu") for job in jobs)
    assert sum(count for (rule, _), count in rules.items() if rule.startswith("scans")) == 3
