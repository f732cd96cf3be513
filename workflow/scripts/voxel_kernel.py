from pathlib import Path

from neurokan.training.baselines import write_kernel
from neurokan.training.stack import read_stack


def main(volumes: Path, kernel: Path) -> None:
    write_kernel(kernel, read_stack(volumes))
