"""What Snakemake itself costs in a study of raw scans: planning, and finding nothing to do.

The scans are tiny files and no job is run: each is only recorded as done, over made-up outputs.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.timing import Row, snakemake_arguments, through_both, timed
from neurokan.files import write_json

_LABELS = ("CN", "AD", "sMCI", "pMCI")
# Two jobs for each scan, with no settings, resources or digests.
_BARE = """
rule all:
    input: expand("second/{n}", n=range(config["scans"]))
rule first:
    output: "first/{n}"
    shell: "true"
rule second:
    input: "first/{n}"
    output: "second/{n}"
    shell: "true"
"""
# Snakemake's --touch waits a tenth of a second for each job, and takes as many at once as there are cores.
_TOUCH = (
    "from snakemake import cli, utils; from snakemake.executors import touch; "
    "touch.Executor.SLEEPING_TIME = 0; utils.available_cpu_count = lambda: 500; cli.main()"
)
_AT_ONCE = "--cores=500 --resources mem_mb=9999999"


def write_scans(folder: Path, scans: int) -> Path:
    names = [f"s{number}" for number in range(scans)]
    folder.mkdir(parents=True)
    for name in names:
        (folder / f"{name}.nii").write_text(name)
    table = {"subject": names, "image": [f"{name}.nii" for name in names]}
    labels = [_LABELS[number % len(_LABELS)] for number in range(scans)]
    pd.DataFrame(table | {"label": labels}).to_csv(folder / "scans.csv", index=False)
    return folder / "scans.csv"


def make_up_outputs(out: Path, plan: str) -> None:
    """Any file will do, but a scan's record is read, and the files that it lists are looked for."""
    for name in ", ".join(re.findall(r"^ *output: (.*)", plan, re.M)).split(", "):
        if name.startswith(("models/", "report-files")):
            (out / name).mkdir(parents=True)
        elif name.endswith(".json"):
            write_json(out / name, {"files": [name] * 3, "shape": []})
        else:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (out / name).touch()


def rows(scratch: Path) -> Iterator[Row]:
    (scratch / "Snakefile").write_text(_BARE)
    for scans in (1400, 14000):
        folder, size = scratch / str(scans), f"{scans:,} scans"
        settings = {"images": str(write_scans(folder / "in", scans))}
        through_both("cohort", folder, settings, one_out=True)
        own, bare = through_both("run", folder, settings, "--dry-run", one_out=True)
        floor = timed(sys.executable, "-m", "snakemake", "-n", "--config", f"scans={scans}", cwd=scratch)
        yield Row(
            "planning", size, own.seconds, bare.seconds, "a bare Snakefile", floor.seconds, f"{own.mb:.0f} MB"
        )
        make_up_outputs(folder / "neurokan", own.said)
        arguments = [*snakemake_arguments(folder / "snakemake.json"), *_AT_ONCE.split()]
        timed(sys.executable, "-c", _TOUCH, "--touch", *arguments, cwd=folder)
        own, bare = through_both("run", folder, settings, one_out=True)
        if "Nothing to be done" not in own.said:
            sys.exit(own.said)
        yield Row("nothing to do", size, own.seconds, bare.seconds, note=f"{own.mb:.0f} MB")
