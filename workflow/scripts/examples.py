from pathlib import Path

from neurokan.explain.examples import write_examples
from neurokan.tables import read_tsv
from neurokan.training.runs import Run
from neurokan.training.stack import read_stack


def main(run: Run, stack: Path, splits: Path) -> None:
    write_examples(run, read_stack(stack), read_tsv(splits))
