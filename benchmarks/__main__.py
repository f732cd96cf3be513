"""`python -m benchmarks [NAME...]`: every feature, on a small and a large synthetic input, in one table."""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import Row

NAMES = ("cohort", "preprocessing", "training", "slices", "studies", "predict", "planning", "scale")
_LINE = "{:30}{:27}{:>9}{:>10}  {:22}{:>9}{:>8}  {}"


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.3g}" if value < 1 else f"{value:.1f}"


def line(row: Row) -> str:
    speed = f"{row.baseline_seconds / row.neurokan:.2f}×" if row.baseline_seconds else ""
    own, baseline = map(_number, (row.neurokan, row.snakemake)), _number(row.baseline_seconds)
    return _LINE.format(row.feature, row.input, *own, row.baseline, baseline, speed, row.note).rstrip()


def show(name: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for row in importlib.import_module(f"benchmarks.{name}").rows(Path(scratch)):
            print(line(row), flush=True)


def main(names: list[str]) -> None:
    if unknown := set(names) - set(NAMES):
        sys.exit(f"There is no benchmark {min(unknown)}. Choose among {', '.join(NAMES)}.")
    headings = "seconds", "synthetic input", "neurokan", "snakemake", "baseline", "", "speed", ""
    print(_LINE.format(*headings), flush=True)
    for name in names or NAMES:
        # A command's peak memory counts that of its parent, so no benchmark inherits another's imports.
        subprocess.run(
            [sys.executable, "-c", f"from benchmarks.__main__ import show; show({name!r})"], check=True
        )


if __name__ == "__main__":
    main(sys.argv[1:])
