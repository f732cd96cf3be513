"""The TSV files that neurokan writes, and reads back."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from neurokan.files import atomic

# A spreadsheet would run these cells as formulas. An apostrophe in front keeps them text.
_FORMULA = re.compile(r"^('*(?:[=+@]|-(?![\d.]+$)))")
_ESCAPED = re.compile(r"^'('*(?:[=+@]|-(?![\d.]+$)))")


def write_tsv(path: Path, table: pd.DataFrame) -> None:
    def escape(cell: object) -> object:
        return _FORMULA.sub(r"'\1", cell) if isinstance(cell, str) else cell

    with atomic(path) as scratch:
        table.map(escape).rename(columns=escape).to_csv(scratch, sep="\t", index=False, lineterminator="\n")


def read_tsv(path: Path, numbers: Sequence[str] = ()) -> pd.DataFrame:
    """Every column is text, so that the id `007` is not 7, except those named in `numbers`."""

    def unescape(cell: str) -> str:
        return _ESCAPED.sub(r"\1", cell)

    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    table = table.map(unescape).rename(columns=unescape)
    return table.assign(**{name: pd.to_numeric(table[name]) for name in numbers})
