from pathlib import Path

from neurokan.training.baselines import write_smoothed
from neurokan.training.stack import read_stack


def main(volumes: Path, kernel: Path) -> None:
    write_smoothed(kernel, read_stack(volumes))
