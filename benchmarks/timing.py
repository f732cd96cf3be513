"""Time one command."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    """Of all its processes."""
    mb: float
    """Of its largest process."""
    said: str


def timed(*arguments: object) -> Timing:
    """Of Python, with these arguments."""
    started, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        said = process.stdout.read() if process.stdout else ""
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(said[-3000:])
    return Timing(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1e3, said)
