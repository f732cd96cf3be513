"""The jobs that gather over a whole study, on made-up studies with two tasks.

The grid is 8 mm, since 14,000 volumes of 1 mm are 138 GB. A job for each fold or task is timed on one.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from pydantic_core import to_json

from benchmarks import made_up
from benchmarks.made_up import SETTINGS, TASKS
from benchmarks.timing import Row
from neurokan.config.experiments import MPF_KANSC
from neurokan.tables import read_tsv
from neurokan.training.runs import main_runs
from neurokan.training.stack import read_stack
from planning.jobs import launcher

VOXEL_MM = 8
_REGIONS = {name: f"{name}.tsv" for name in ("regions", "laterality", "correlations")}
_FIGURES = {name: f"{name}.tsv" for name in ("breakdowns", "differences")}
_INDEX, _QC, _SCANS = "work/index.json", "preprocessed/qc.tsv", "cohort/scans.tsv"
_SPLITS, _VOLUMES, _SMOOTHED = "splits.tsv", "work/volumes.npy", "work/smoothed.npy"
_REPORT = "report.html"

Job = tuple[str, dict[str, Any]]
"""A script, perhaps with a word after it, and its arguments."""


def _job(name: str, **arguments: Any) -> Job:
    return name, arguments


def jobs(out: Path) -> Iterator[Job]:
    """In order. Between them, this makes up what training would have written."""
    checking = {"record_pattern": made_up.RECORD, "to_train": True, "overrules": None, "root": "."}
    yield _job("qc", index_file=_INDEX, table=_QC, description="description.json", **checking)
    yield _job("qc_gate", index_file=_INDEX, qc=_QC, max_failed_share=0.2, bias_p=0, passed="passed.txt")
    dealing = SETTINGS.training.model_dump(include={"folds", "validation_share", "seed"})
    yield _job("split", index_file=_INDEX, qc=_QC, settings=dealing, by_image=False, splits=_SPLITS)
    yield _job("stack_volumes", qc=_QC, voxel_mm=None, scaling="percentile", threads=1, volumes=_VOLUMES)
    made_up.vary_stack(out / _VOLUMES)
    yield _job("smooth_volumes", volumes=_VOLUMES, smoothed=_SMOOTHED)

    baselines = {"linear": _SMOOTHED, "covariates": _SCANS}
    runs = [made_up.run_of(out, name, *task) for task in TASKS.items() for name in (MPF_KANSC, *baselines)]
    fitting = {"fold": runs[0].folds[0], "slices": False, "splits": _SPLITS}
    for name, features in baselines.items():
        yield _job(f"baseline {name}", network=name, features=features, **fitting)
    splits, rng = read_tsv(out / _SPLITS), np.random.default_rng(0)
    for fold in (fold for run in runs for fold in run.folds):
        made_up.write_trained(fold, splits, rng)
    study = {"runs": runs, "scans": _SCANS, "splits": _SPLITS, **_FIGURES}
    yield _job("metrics", caveat="", table="metrics.tsv", **study)

    atlas, explained = {"atlas": None, "atlas_names": None}, main_runs(runs).values()
    for run in explained:
        for fold in run.folds:
            made_up.write_maps(fold, splits, read_stack(out / _VOLUMES).grid)
        own = {name: run.folder / file for name, file in _REGIONS.items()}
        yield _job("rank_regions", run=run, flipped=False, volumes=_VOLUMES, splits=_SPLITS, **atlas, **own)
    yield _job("regions", folders=[run.folder for run in explained], **_REGIONS)
    study |= {"described": "work/cohort.json", "excluded": "cohort/excluded.tsv", "metrics": "metrics.tsv"}
    yield _job(
        "report", settings=SETTINGS, qc=_QC, report=_REPORT, folder="files", **study | atlas | _REGIONS
    )


def measured(out: Path, script: str, arguments: dict[str, Any]) -> tuple[float, float]:
    """CPU seconds and peak MB of a job on one thread, started as the workflow starts it.

    Mapped files do not count, as the system takes their pages back when it needs them.
    """
    command, peak = shlex.split(launcher(in_conda=False)), 0
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryFile("w+") as log:
        job = psutil.Popen(command, cwd=out, env=environment, stdin=subprocess.PIPE, stderr=log)
        with job.stdin as call:
            call.write(to_json({"script": script, "arguments": arguments}) + b"\n{}")
        while job.status() != psutil.STATUS_ZOMBIE:
            memory = job.memory_info()
            peak = max(peak, memory.rss - memory.shared)
            time.sleep(0.02)
        used = job.cpu_times()
        if job.wait():
            log.seek(0)
            sys.exit(log.read()[-3000:])
    return used.user + used.system, peak / 1e6


def rows(scratch: Path) -> Iterator[Row]:
    for scans in (1400, 14000):
        out = scratch / str(scans)
        made_up.write_preprocessed(out, made_up.write_cohort(out, scans), VOXEL_MM)
        for name, given in jobs(out):
            seconds, mb = measured(out, name.split()[0], given)
            size = f"; the file has {(out / _REPORT).stat().st_size / 1e6:.1f} MB" if name == "report" else ""
            yield Row(f"job {name}", f"{scans:,} scans of {VOXEL_MM} mm", seconds, note=f"{mb:.0f} MB{size}")
