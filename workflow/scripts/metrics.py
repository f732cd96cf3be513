from pathlib import Path

from neurokan.cohort.covariates import known_covariates
from neurokan.evaluation.slices import with_caveats
from neurokan.evaluation.tables import breakdowns_table, differences_table, metrics_table
from neurokan.tables import read_tsv, write_tsv
from neurokan.training.runs import Run


def main(
    runs: list[Run], caveat: str, scans: Path, splits: Path, table: Path, breakdowns: Path, differences: Path
) -> None:
    for run in runs:
        run.remove_other_folds()
    roles = read_tsv(splits)
    tables = {
        table: metrics_table(runs, roles),
        breakdowns: breakdowns_table(runs, roles, known_covariates(read_tsv(scans))),
        differences: differences_table(runs, roles),
    }
    for path, figures in tables.items():
        write_tsv(path, with_caveats(figures, caveat, runs, roles))
