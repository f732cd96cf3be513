"""Time commands, and the rows of the one table that `make bench` prints."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from neurokan.files import write_json

_SNAKEFILE = Path(__file__).parents[1] / "Snakefile"


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    """Of all its processes."""
    mb: float
    """Of its largest process."""
    said: str


class Row(NamedTuple):
    """Times are in seconds. What is timed outside the workflow has none for `snakemake`."""

    feature: str
    input: str
    neurokan: float
    snakemake: float | None = None
    baseline: str = ""
    baseline_seconds: float | None = None
    note: str = ""


def timed(*command: object, cwd: Path | None = None, env: dict[str, str] | None = None) -> Timing:
    started, arguments = time.perf_counter(), [str(part) for part in command]
    with subprocess.Popen(
        arguments, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as job:
        said = job.stdout.read().decode() if job.stdout else ""
        _, status, used = os.wait4(job.pid, 0)
    if status:
        sys.exit(said[-3000:])
    return Timing(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1e3, said)


def snakemake_arguments(settings: Path) -> list[str]:
    return [f"--snakefile={_SNAKEFILE}", "--cores=all", "--configfile", str(settings)]


def through_both(
    stage: str, folder: Path, settings: dict[str, Any], *passed: str, one_out: bool = False
) -> tuple[Timing, Timing]:
    """Through `neurokan`, into `folder/neurokan`, and through `snakemake`, beside that unless `one_out`."""
    for program in ("neurokan", "snakemake"):
        out = folder / ("neurokan" if one_out else program)
        write_json(folder / f"{program}.json", settings | {"out": str(out)})
    own = ["neurokan", stage, "--config=neurokan.json", "--", *passed]
    bare = ["snakemake", stage.replace("run", "all"), *snakemake_arguments(Path("snakemake.json")), *passed]
    return timed(sys.executable, "-m", *own, cwd=folder), timed(sys.executable, "-m", *bare, cwd=folder)
