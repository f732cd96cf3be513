"""Read a user's table, as a spreadsheet or a script saved it. Every table comes through here."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NoReturn

from neurokan.cohort.listing import ZIP_DAMAGE, File, ends_with
from neurokan.cohort.names import name_key
from neurokan.cohort.workbook import read_workbook
from neurokan.errors import InputError
from neurokan.limits import MAX_CELLS, MAX_ROWS, MAX_TABLE_MB, MAX_WORKBOOK_GB

_WORKBOOKS = (".xlsx", ".xls", ".ods")
_TITLE_ROWS = 20
_HEADER_BYTES = 2**17
_SUMMARY = re.compile(r"(grand )?totals?:?|sum|```\w*", re.IGNORECASE)

Row = dict[str, str]
Lines = Iterable[tuple[int, list[str]]]


@dataclass(frozen=True)
class Kind:
    """A sort of table, known by its columns. They are spelled as `column_key` gives them."""

    name: str
    required: Sequence[Collection[str]]
    """It has one column from each of these."""
    used: Collection[str] | None = None
    """The columns that are read; by default all."""
    numbered: bool = False
    """Its ids hold digits, so a row without any is a note or a row of units."""
    may_be_empty: bool = False

    def fits(self, keys: Collection[str]) -> bool:
        return all(any(key in keys for key in choices) for choices in self.required)


@dataclass(frozen=True)
class Table:
    file: File
    kind: Kind
    headings: dict[str, str]
    """Each column's own spelling, by its key."""
    rows: dict[int, Row]
    """By line number."""

    def refuse(self, line: int, problem: str) -> NoReturn:
        raise InputError(f"{self.file}, line {line}: {problem}")

    def first_of(self, *keys: str) -> str:
        return next((key for key in keys if key in self.headings), "")


def column_key(heading: str) -> str:
    """`DX_bl`, `DX.bl` and `dx bl` are one column."""
    return re.sub(r"[\s_./]", "", name_key(heading))


def read_tables(file: File, kinds: Sequence[Kind]) -> list[Table]:
    """A table for each sheet that has the header of one of `kinds` among its first rows."""
    tables = []
    for head, read_all in _sheets(file):
        headers = ((line, set(map(column_key, cells))) for line, cells in head)
        found = next(((line, kind) for line, keys in headers for kind in kinds if kind.fits(keys)), None)
        if found:
            tables.append(_table(file, found[1], (row for row in read_all() if row[0] >= found[0])))
    return tables if ends_with(file.name, _WORKBOOKS) else tables[:1]


def require_tables(file: File, kind: Kind, columns: str) -> list[Table]:
    """As `read_tables`, for a file that must hold this kind. `columns` names them for the user."""
    if not (tables := read_tables(file, [kind])):
        raise InputError(f"{file} has no header row with {columns}. {describe_unknown(file)}")
    return tables


def describe_unknown(file: File) -> str:
    """What a file of no known kind holds instead."""
    first = next((", ".join(cells) for head, _ in _sheets(file) for _, cells in head if any(cells)), "")
    if "\0" in first:
        return "It is not UTF-8 text. Save it as CSV UTF-8."
    return f"Its first row is {first[:100]!r}." if first else "It is empty."


def _too_large(file: File, limit: str) -> NoReturn:
    raise InputError(
        f"{file} is above the limit of {limit}. Delete its unused and empty rows and columns, or move it out."
    )


def _sheets(file: File) -> Iterator[tuple[Lines, Callable[[], Lines]]]:
    """The first rows, and a way to all, of each sheet; for text, of its reading with each separator."""
    if ends_with(file.name, _WORKBOOKS):
        for sheet in _workbook(file):
            yield sheet[:_TITLE_ROWS], sheet.copy
    else:
        head = _text(_bytes(file, _HEADER_BYTES))
        for separator in "\t,;|":

            def read_all(separator: str = separator) -> Lines:
                return _split(file, _text(_within_limits(file, separator)), separator, strict=True)

            yield islice(_split(file, head[: csv.field_size_limit()], separator), _TITLE_ROWS), read_all


def _bytes(file: File, count: int) -> bytes:
    try:
        with file.open() as stream:
            return stream.read(count)
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{file} cannot be read ({error.strerror}). Fix that, or move it out.") from error
    except ZIP_DAMAGE as error:
        raise InputError(f"{file} is damaged. Download it again.") from error


def _whole(file: File) -> bytes:
    most = MAX_TABLE_MB * 10**6
    if len(content := _bytes(file, most + 1)) > most:
        _too_large(file, f"{MAX_TABLE_MB} MB for a table")
    return content


def _within_limits(file: File, separator: str) -> bytes:
    """Counted before any is parsed. A short row counts as the header does, since it is filled up."""
    content, mark = _whole(file), separator.encode()
    if (rows := max(content.count(b"\n"), content.count(b"\r"))) > MAX_ROWS:
        _too_large(file, f"{MAX_ROWS:,} rows")
    columns = 1 + max(line.count(mark) for line in content[:_HEADER_BYTES].splitlines()[:_TITLE_ROWS])
    if max(rows * columns, content.count(mark)) > MAX_CELLS:
        _too_large(file, f"{MAX_CELLS:,} cells")
    return content


def _text(content: bytes) -> str:
    # ADNI's free-text columns hold stray bytes. `_table` refuses those in a cell that is used.
    return content.decode("utf-8-sig", errors="replace")


def _split(file: File, text: str, separator: str, strict: bool = False) -> Lines:
    stream = io.StringIO(text, newline=None)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{file}, line {reader.line_num}: {error}. Check its quotes.") from error


def _workbook(file: File) -> list[list[tuple[int, list[str]]]]:
    try:
        sheets = read_workbook(_whole(file), MAX_CELLS, MAX_WORKBOOK_GB * 10**9)
    except ValueError as error:
        raise InputError(f"{file} is not a readable workbook ({error}). Save it again.") from error
    if sheets is None:
        _too_large(file, f"{MAX_CELLS:,} cells, or of {MAX_WORKBOOK_GB} GB once it is opened")
    return [list(enumerate(sheet, 1)) for sheet in sheets]


def _table(file: File, kind: Kind, lines: Iterator[tuple[int, list[str]]]) -> Table:
    _, header = next(lines)
    places: dict[str, int] = {}
    for place, key in enumerate(map(column_key, header)):
        if key in places and header[places[key]].strip().casefold() == header[place].strip().casefold():
            raise InputError(f"{file} has two columns named {key}. Rename or remove one.")
        if key and (kind.used is None or key in kind.used):
            places[header[place] + " " if key in places else key] = place
    table = Table(file, kind, {key: header[place].strip() for key, place in places.items()}, {})
    for line, cells in lines:
        if any(map(str.strip, cells[len(header) :])):
            table.refuse(line, "more cells than columns. Quote cells that hold a separator.")
        cells += [""] * (len(header) - len(cells))
        row = {key: cells[place].strip() for key, place in places.items()}
        text = "".join(row.values())
        if "\ufffd" in text:
            table.refuse(line, "this is not UTF-8 text. Save it as CSV UTF-8.")
        holds_data = re.search(r"\d", text) if kind.numbered else text
        if holds_data and cells != header and not _SUMMARY.fullmatch(cells[0].strip()):
            table.rows[line] = row
    if not table.rows and not kind.may_be_empty:
        raise InputError(f"{file} has a header but no rows. Fill it in, or download it again.")
    return table
