"""Kills, a full disk, too little memory and a second run."""

import os
import random
import shutil
import signal
import subprocess
import time

import psutil
import pytest

from neurokan.space.volume import save_volume
from planning.failures import failure
from samples import registered_volume
from studies import Study

OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]
CAN_MOUNT = shutil.which("unshare") and not subprocess.call([*OWN_MOUNTS, "true"], stderr=subprocess.DEVNULL)


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.02)


def jobs_in(folder):
    found = psutil.process_iter(["cwd", "cmdline"])
    return [one for one in found if one.info["cwd"] == str(folder) and "-P" in one.info["cmdline"]]


def test_after_twenty_kills_the_same_command_gives_exactly_the_same_results(study, tmp_path):
    killed, rng = Study(tmp_path), random.Random(0)
    shutil.copytree(study.table.parent, killed.table.parent)

    def kill(condition, delay):
        process = killed.start()
        wait_for(condition, process)
        time.sleep(delay)
        assert process.poll() is None
        rng.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
        process.wait()

    def written(pattern, since=0):
        return lambda: any(path.stat().st_mtime > since for path in killed.out.glob(pattern))

    kill(lambda: True, rng.uniform(0.5, 1.5))
    for log in ["cohort.log", *["take_registered/*"] * 6, "qc.log", "split.log"]:
        kill(written(f"logs/{log}", time.time() * log.endswith("*")), rng.uniform(0, 1))
    for _ in range(4):
        kill(written("runs/*/*/*/checkpoint.pt", time.time()), rng.uniform(0, 2))
    assert any("Going on after" in log.read_text() for log in killed.out.glob("logs/train/*/*/*"))
    for log in [
        "baseline/*/*/*",
        "saliency/*/*/*",
        "rank_regions/*/*",
        "regions.log",
        "report.log",
        "report.log",
    ]:
        kill(written(f"logs/{log}"), rng.uniform(0, 2))
    killed.snakemake()
    assert killed.results() == study.results()


def test_a_second_run_is_refused_and_a_killed_runs_job_ends_with_it(copied):
    first = copied.start(training={"epochs": 10_000})
    wait_for(lambda: any(copied.out.glob("runs/*/*/*/checkpoint.pt")), first)
    (job,) = jobs_in(copied.out)
    second = copied.snakemake(status=1, training={"epochs": 10_000})
    assert f"Another run is using {copied.out}" in second.stderr
    assert copied.planned(training={"epochs": 10_000})["train"] == 2
    first.kill()
    job.wait(10)


def test_a_job_killed_for_memory_is_no_bad_scan_and_no_old_result_passes_for_its_own(copied):
    save_volume(copied.table.parent / "3.nii.gz", registered_volume(99, True))
    process = copied.start()
    wait_for(lambda: jobs_in(copied.out), process)
    jobs_in(copied.out)[0].kill()
    assert process.wait() == 1
    assert "killed, most likely for want of memory" in (copied.folder / "console").read_text()
    assert not (copied.out / "work/scans/sub-003.json").exists()
    planned = copied.planned()
    assert (planned["take_registered"], planned["train"], planned["report"]) == (1, 2, 1)


@pytest.mark.skipif(not CAN_MOUNT, reason="needs unshare, to mount a small disk")
def test_a_full_disk_is_no_bad_scan_and_inputs_may_be_read_only(copied):
    for number in (3, 4):
        save_volume(copied.table.parent / f"{number}.nii.gz", registered_volume(number, True, voxel_mm=2))
    read_only = 'mount --bind -o ro "in put" "in put"'
    small_disk = "mount -t tmpfs -o size=64k none out/preprocessed/sub-003"

    def mounted(*commands):
        return [*OWN_MOUNTS, "sh", "-c", f'(cd "$0" && {" && ".join(commands)}) && exec "$@"', copied.folder]

    full = copied.snakemake("--", "preprocess", prefix=mounted(read_only, small_disk), status=1)
    assert "is full. Free some space" in full.stderr
    assert not (copied.out / "work/scans/sub-003.json").exists()
    assert "take_registered/sub-003" in copied.ran("--", "preprocess", prefix=mounted(read_only))


@pytest.mark.parametrize(
    ("log", "slurm_log", "message"),
    [
        ("Traceback\nnumpy._core._exceptions._ArrayMemoryError: Unable", "", "ran out of memory"),
        ("Traceback\nRuntimeError: DefaultCPUAllocator: can't allocate memory", "", "ran out of memory"),
        ("Traceback\ntorch.OutOfMemoryError: CUDA out of memory.", "", "ran out of GPU memory"),
        ("Traceback\nOSError: [Errno 122] Disk quota exceeded", "", "is full"),
        ("Traceback\nKeyError: 'x'", "", "KeyError: 'x'"),
        ("epoch 3", "*** JOB 7 ON n1 CANCELLED AT 12:00 DUE TO TIME LIMIT ***", "its time limit"),
    ],
)
def test_a_failure_is_told_by_its_cause(tmp_path, log, slurm_log, message):
    logs = {tmp_path / "job.log": log, tmp_path / "slurm.log": slurm_log}
    for path, text in logs.items():
        path.write_text(text)
    assert message in failure("rule", [str(tmp_path / "never started"), *map(str, logs)])


def test_a_job_that_slurm_refuses_is_not_said_to_be_killed(tmp_path):
    said = failure(
        "train", [str(tmp_path / "job.log")], "SLURM sbatch failed. Too much memory.\n  sbatch call"
    )
    assert "never started. SLURM sbatch failed. Too much memory. If" in said
