"""Preprocessing, beside Clinica t1-linear's ANTs commands where they are on the PATH.

`python -m benchmarks.preprocessing HEAD...` gives the CPU seconds, memory and disk for your own NIfTI heads,
and for the FSL engine too if FSLDIR is set.
"""

import os
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import nibabel as nib
import numpy as np

from benchmarks.timing import Row, through_both, timed
from neurokan.phantom.head import make_head, template_head
from neurokan.space.volume import Grid, save_volume
from neurokan.tables import read_tsv

# Clinica 0.12's commands, and the grid of its whole-head template, for which the phantom's head stands in.
ANTS = (
    "N4BiasFieldCorrection --bspline-fitting [ 200 ] -d 3 --input-image {head}"
    " --output [ n4.nii.gz, bias.nii.gz ] &&"
    " antsRegistrationSyNQuick.sh -d 3 -f {template} -r 32 -m n4.nii.gz -n 1 -o out -p d -e 0 -s 26 -t a"
)
HAS_ANTS = shutil.which("antsRegistrationSyNQuick.sh")
ANTS_GRID = Grid((193, 229, 193), nib.affines.from_matvec(np.eye(3), [-96, -132, -78]))


class Cost(NamedTuple):
    cpu_seconds: float
    """User and system, of every process, start-up included."""
    peak_gb: float
    """Of the largest single process."""
    disk_mb: float


def measure(command: list[str], folder: Path) -> Cost:
    folder.mkdir()
    used = timed(*command, cwd=folder, env=os.environ | {"ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": "1"})
    disk = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    return Cost(used.cpu_seconds, used.mb / 1e3, disk / 1e6)


def ants(heads: list[Path], folder: Path) -> Cost:
    save_volume(folder / "template.nii", template_head().resampled(ANTS_GRID))

    def one(head: Path) -> Cost:
        command = ANTS.format(head=shlex.quote(str(head)), template="../template.nii")
        return measure(["bash", "-c", command], folder / f"ants-{head.name}")

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        seconds, gigabytes, megabytes = zip(*pool.map(one, heads), strict=True)
    return Cost(sum(seconds), max(gigabytes), sum(megabytes))


def workflow(engine: str, heads: list[Path], folder: Path) -> Cost:
    options = [f"--images={heads[0].parent}", "--out=.", f"--set=preprocess.engine={engine}"]
    cost = measure([sys.executable, "-m", "neurokan", "preprocess", *options], folder / engine)
    _require_passed(folder / engine)
    return cost


def _require_passed(out: Path) -> None:
    if set(read_tsv(out / "preprocessed/qc.tsv")["status"]) != {"ok"}:
        sys.exit(f"Not every head passed QC in {out.name}, so its time means nothing.")


def write_heads(folder: Path, count: int) -> Path:
    for number in range(count):
        save_volume(folder / f"{number}.nii.gz", make_head([count, number], voxel_mm=1).scan)
    return folder


def rows(scratch: Path) -> Iterator[Row]:
    for count in (2, 12):
        heads = write_heads(scratch / str(count) / "heads", count)
        own, bare = through_both("preprocess", heads.parent, {"images": str(heads)})
        _require_passed(heads.parent / "neurokan")
        row = Row("preprocess", f"{count} heads of 1 mm", own.seconds, bare.seconds, "Clinica's ANTs")
        if HAS_ANTS:
            started = time.perf_counter()
            ants(sorted(heads.iterdir()), heads.parent)
            yield row._replace(baseline_seconds=time.perf_counter() - started)
        else:
            yield row._replace(note="ANTs is not on the PATH")


def main(given: list[Path]) -> None:
    contenders = {
        "Clinica's ANTs commands": ants if HAS_ANTS else None,
        "engine fsl, with deepbet": partial(workflow, "fsl") if os.environ.get("FSLDIR") else None,
        "engine builtin": partial(workflow, "builtin"),
    }
    with tempfile.TemporaryDirectory() as scratch:
        (images := Path(scratch, "heads")).mkdir()
        for number, path in enumerate(given):
            shutil.copy(path, images / f"{number}{''.join(path.suffixes)}")
        heads, peer = sorted(images.iterdir()), 0.0
        print(f"Preprocessing {len(heads)} heads")
        print(f"{'':26}{'CPU s a scan':>13}{'× ANTs':>8}{'peak GB':>9}{'MB a scan':>11}")
        for name, run in contenders.items():
            if not run:
                print(f"{name:26}{'not installed':>13}")
                continue
            seconds, gigabytes, megabytes = run(heads, Path(scratch))
            peer = seconds if run is ants else peer
            ratio = f"{peer / seconds:.1f}" if peer else ""
            costs = f"{seconds / len(heads):13.1f}{ratio:>8}{gigabytes:9.2f}{megabytes / len(heads):11.0f}"
            print(f"{name:26}{costs}", flush=True)


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])) or sys.exit(__doc__))
