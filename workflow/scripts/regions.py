from pathlib import Path

import pandas as pd

from neurokan.tables import read_tsv, write_tsv


def main(folders: list[Path], **tables: Path) -> None:
    for name, path in tables.items():
        write_tsv(path, pd.concat(read_tsv(folder / f"{name}.tsv") for folder in folders))
