"""Read a user's table, as a spreadsheet or a script saved it."""

import csv
import io
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from neurokan.errors import InputError

MAX_TABLE_MB = 50
_FIXED_COLUMNS = ("subject", "session", "image", "label")
_TITLE_ROWS = 20

Row = dict[str, str]


def read_table(path: Path, required: Sequence[str]) -> list[Row]:
    """Rows of text. The header is the first row that holds the `required` columns, in any letter case."""
    if path.stat().st_size > MAX_TABLE_MB * 1e6:
        raise InputError(
            f"{path} is above the limit of {MAX_TABLE_MB} MB for a table. Remove unused columns."
        )
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    for separator in "\t,;|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
        header = None
        try:
            candidates = (list(map(_column, cells)) for cells in islice(reader, _TITLE_ROWS))
            if header := next((names for names in candidates if set(required) <= set(names)), None):
                return _rows(path, header, [(reader.line_num, cells) for cells in reader])
        except csv.Error as error:  # before the header is found, this only means another separator
            if header:
                raise InputError(f"{path}, line {reader.line_num}: {error}. Check its quotes.") from error
    first_line = text.strip().partition("\n")[0][:100]
    raise InputError(
        f"{path} has no header row with the columns {' and '.join(required)}. "
        f"Its first row is {first_line!r}. Rename the columns."
    )


def _column(cell: str) -> str:
    name = cell.strip()
    return name.lower() if name.lower() in _FIXED_COLUMNS else name


def _rows(path: Path, header: list[str], lines: list[tuple[int, list[str]]]) -> list[Row]:
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{path} has two columns named {repeated[0]}. Rename or remove one.")
    rows = []
    for number, cells in lines:
        cells = [cell.strip() for cell in cells] + [""] * (len(header) - len(cells))
        if not any(cells) or list(map(_column, cells)) == header:
            continue
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {number}: more cells than columns. Quote cells that hold a separator."
            )
        row = {name: cell for name, cell in zip(header, cells, strict=False) if name}
        if not row["subject"]:
            raise InputError(f"{path}, line {number}: the subject is empty. Fill it in, or remove the row.")
        rows.append(row)
    if not rows:
        raise InputError(f"{path} has a header but no rows. Add one row for each scan.")
    return rows
