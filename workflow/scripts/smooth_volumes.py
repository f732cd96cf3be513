from pathlib import Path

from neurokan.training.baselines import write_smoothed
from neurokan.training.stack import read_stack


def main(volumes: Path, smoothed: Path) -> None:
    write_smoothed(smoothed, read_stack(volumes))
