"""What to tell the user of a failed job."""

import re
import shutil
import tempfile
from pathlib import Path

from planning.package import EXPLAINED

_LINES_SHOWN, _LINES_SEARCHED = 15, 300
_FULL_BYTES = 2**20  # with less free, the job could not have written its error either
_NO_SPACE = re.compile("No space left on device|Disk quota exceeded")
_NO_MEMORY = re.compile("MemoryError|allocate memory|bad_alloc")
_USE_LESS = "For training, raise training.voxel_mm, or lower slices.size or training.batch_size."
_FREE_MEMORY = f"Free some, or run fewer jobs at once with --cores. {_USE_LESS}"


def last_lines(log: str, count: int) -> str:
    try:
        return "\n".join(Path(log).read_text(errors="replace").splitlines()[-count:])
    except FileNotFoundError:  # the job has not opened it yet
        return ""


def failure(name: str, logs: list[str], executors_message: str | None = None) -> str:
    """Of a job, or of a group of them on a cluster. SLURM's log comes last."""
    job, tails = f"A job ({name})", {log: last_lines(log, _LINES_SEARCHED) for log in logs}
    if not any(map(Path.exists, map(Path, logs))) and shutil.disk_usage(".").free >= _FULL_BYTES:
        cause = (executors_message or "It was refused or cancelled.").splitlines()[0]
        return (
            f"{job} never started. {cause} If it asks for too much, add --resources mem_mb=N runtime=MINUTES."
        )
    if "DUE TO TIME LIMIT" in tails[logs[-1]]:
        return f"{job} reached its time limit. The same command goes on, and training resumes."
    for log, tail in tails.items():
        if EXPLAINED in tail:
            return tail.partition(EXPLAINED)[2]
        if _NO_SPACE.search(tail) or shutil.disk_usage(".").free < _FULL_BYTES:
            places = f"{Path.cwd()} or {tempfile.gettempdir()}"
            return f"The disk or quota of {places} is full. Free some space; the same command then goes on."
        if "CUDA out of memory" in tail:
            return f"{job} ran out of GPU memory. {_USE_LESS}"
        if _NO_MEMORY.search(tail):
            return f"{job} ran out of memory. {_FREE_MEMORY}"
        if "Traceback" in tail or "Fatal Python error" in tail:
            return f"{job} failed. The end of {Path(log).absolute()}:\n{last_lines(log, _LINES_SHOWN)}"
    return (
        f"{job} was killed, most likely for want of memory. {_FREE_MEMORY} See {Path(logs[-1]).absolute()}."
    )
