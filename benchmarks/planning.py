"""What Snakemake itself costs in studies of SCANS raw scans: planning, scheduling, and finding nothing to do.

The scans are tiny files and no job is run: each is only recorded as done, over made-up outputs.
"""

import re
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.timing import Timing, timed
from neurokan.files import write_json

_LABELS = ("CN", "AD", "sMCI", "pMCI")
_SNAKEFILE = Path(__file__).parents[1] / "Snakefile"
# Snakemake's --touch waits a tenth of a second for each job.
_TOUCH = (
    "from snakemake.cli import main; from snakemake.executors import touch; "
    "touch.Executor.SLEEPING_TIME = 0; main()"
)


def write_scans(folder: Path, scans: int) -> Path:
    names = [f"s{number}" for number in range(scans)]
    folder.mkdir()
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


def timings(folder: Path, scans: int) -> dict[str, Timing]:
    images, out = write_scans(folder / "in", scans), folder / "out"
    options = [f"--images={images}", f"--out={out}"]
    study = [f"--snakefile={_SNAKEFILE}", "--cores=all", "--config", f"images={images}", f"out={out}"]
    found = {"reading the cohort": timed("-m", "neurokan", "cohort", *options)}
    found["planning"] = timed("-m", "neurokan", "run", *options, "--", "--dry-run")
    make_up_outputs(out, found["planning"].said)
    found["planning and scheduling every job"] = timed("-c", _TOUCH, "--touch", *study)
    for program, arguments in (("neurokan", ["run", *options]), ("snakemake", study)):
        found[f"nothing to do, {program}"] = idle = timed("-m", program, *arguments)
        if "Nothing to be done" not in idle.said:
            sys.exit(idle.said)
    return found


def main(*sizes: int) -> None:
    print(f"{'':36}{'scans':>7}{'s':>8}{'CPU s':>8}{'MB':>7}")
    for scans in sizes or (1400, 14000):
        with tempfile.TemporaryDirectory() as scratch:
            for name, one in timings(Path(scratch), scans).items():
                print(f"{name:36}{scans:7}{one.seconds:8.1f}{one.cpu_seconds:8.1f}{one.mb:7.0f}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
