from pathlib import Path

import pandas as pd

from neurokan.explain.regions import explain_run
from neurokan.tables import write_tsv
from neurokan.training.runs import Run
from neurokan.training.volumes import read_stack


def main(runs: list[Run], volumes: Path, table: Path, maps: Path) -> None:
    grid = read_stack(volumes).grid
    write_tsv(table, pd.concat([explain_run(run, grid, maps) for run in runs]))
