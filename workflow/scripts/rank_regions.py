from pathlib import Path

from neurokan.explain.regions import explain_run
from neurokan.tables import write_tsv
from neurokan.training.runs import Run
from neurokan.training.stack import read_stack


def main(run: Run, volumes: Path, table: Path) -> None:
    write_tsv(table, explain_run(run, read_stack(volumes).grid))
