from pathlib import Path

from neurokan.evaluation.metrics import metrics_table
from neurokan.tables import read_tsv, write_tsv
from neurokan.training.runs import Run


def main(runs: list[Run], caveat: str, splits: Path, table: Path) -> None:
    for run in runs:
        run.remove_other_folds()
    metrics = metrics_table(runs, read_tsv(splits))
    write_tsv(table, metrics.assign(caveat=caveat) if caveat else metrics)
