from pathlib import Path

from neurokan.config.settings import Phantom
from neurokan.phantom.study import write_study


def main(settings: Phantom, threads: int, table: Path) -> None:
    write_study(table, settings, threads)
