from pathlib import Path

from neurokan.evaluation.slices import slice_metrics_table, with_caveats
from neurokan.tables import read_tsv, write_tsv
from neurokan.training.runs import Run


def main(runs: list[Run], caveat: str, splits: Path, table: Path) -> None:
    roles = read_tsv(splits)
    write_tsv(table, with_caveats(slice_metrics_table(runs, roles), caveat, runs, roles))
