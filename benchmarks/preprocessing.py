"""CPU seconds a scan: Clinica t1-linear's ANTs commands, the FSL engine and the built-in one, side by side.

The arguments are NIfTI heads; without any, two synthetic ones of 1 mm are used. ANTs must be on the PATH
and FSLDIR set, or their rows are left out.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import nibabel as nib
import numpy as np

from neurokan.phantom.head import make_head, template_head
from neurokan.space.volume import Grid, save_volume
from neurokan.tables import read_tsv

# Clinica 0.12's commands, and the grid of its whole-head template, for which the phantom's head stands in.
ANTS = (
    "N4BiasFieldCorrection --bspline-fitting [ 200 ] -d 3 --input-image {head}"
    " --output [ n4.nii.gz, bias.nii.gz ] &&"
    " antsRegistrationSyNQuick.sh -d 3 -f {template} -r 32 -m n4.nii.gz -n 1 -o out -p d -e 0 -s 26 -t a"
)
ANTS_GRID = Grid((193, 229, 193), nib.affines.from_matvec(np.eye(3), [-96, -132, -78]))


class Cost(NamedTuple):
    cpu_seconds: float
    """User and system, of every process, start-up included."""
    peak_gb: float
    """Of the largest single process."""
    disk_mb: float


def measure(command: list[str], folder: Path) -> Cost:
    folder.mkdir()
    one_thread = os.environ | {"ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": "1"}
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, cwd=folder, env=one_thread, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read())
    disk = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6, disk / 1e6)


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
    if list(read_tsv(folder / engine / "preprocessed/qc.tsv")["status"]) != ["ok"] * len(heads):
        sys.exit(f"Not every head passed QC with the engine {engine}, so its time means nothing.")
    return cost


def main(given: list[Path]) -> None:
    contenders = {
        "Clinica's ANTs commands": ants if shutil.which("antsRegistrationSyNQuick.sh") else None,
        "engine fsl, with deepbet": partial(workflow, "fsl") if os.environ.get("FSLDIR") else None,
        "engine builtin": partial(workflow, "builtin"),
    }
    with tempfile.TemporaryDirectory() as scratch:
        (images := Path(scratch, "heads")).mkdir()
        for number, path in enumerate(given):
            shutil.copy(path, images / f"{number}{''.join(path.suffixes)}")
        for seed in range(0 if given else 2):
            save_volume(images / f"{seed}.nii.gz", make_head(seed, voxel_mm=1).scan)
        heads, peer = sorted(images.iterdir()), 0.0
        print(f"Preprocessing {len(heads)} {'given' if given else 'synthetic'} heads")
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
    main(list(map(Path, sys.argv[1:])))
