from pathlib import Path

import pandas as pd

from neurokan.tables import read_tsv, write_tsv


def main(rankings: list[Path], table: Path) -> None:
    write_tsv(table, pd.concat(map(read_tsv, rankings)))
