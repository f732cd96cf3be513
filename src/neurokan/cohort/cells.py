"""Numbers and dates in a table's cells, however a spreadsheet spelled them."""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, timedelta

from dateutil import parser

from neurokan.cohort.table import Table

_BLANK = {"", "na", "n/a", "nan", "null", "#n/a"}
_MISSING_CODE = re.compile(r"[-−(][14]([.,]0*)?\)?|[14]?-")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?P<mark>[ ,.'])\d{3}((?P=mark)\d{3})*([.,]0+)?")
_THREE_NUMBERS = re.compile(r"(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{1,4})(?:[ T].*)?")
_SERIAL_DAYS = (7_000, 80_000)  # 1919 to 2119; a year or a code is below that
_SERIAL_ZERO = date(1899, 12, 30)


def is_blank(cell: str) -> bool:
    return cell.lower().rstrip(".") in _BLANK


def is_missing(cell: str) -> bool:
    """Also a dash, and ADNI's -1 and -4. Those may be labels."""
    return is_blank(cell) or bool(_MISSING_CODE.fullmatch(cell))


def number(cell: str) -> float | None:
    """A measure below a thousand, such as an age, so that a comma can only be a decimal one."""
    with suppress(ValueError):
        value = float(unicodedata.normalize("NFKC", cell).replace(",", "."))
        return value if math.isfinite(value) and not is_missing(cell) else None
    return None


def whole_number(cell: str) -> int | None:
    """A count or an id, so that `9,001` and `9.001` can only be 9001."""
    cell = unicodedata.normalize("NFKC", cell)
    if grouped := _THOUSANDS.fullmatch(cell):
        cell = cell.replace(grouped["mark"], "")
    value = number(cell)
    return int(value) if value is not None and value.is_integer() else None


def read_dates(table: Table, key: str, usual_order: str = "") -> dict[int, date]:
    """The column's dates by line. Day and month are told apart by the column as a whole, never guessed."""
    cells = {line: row[key] for line, row in table.rows.items() if not is_missing(row.get(key, ""))}
    readings: dict[str, dict[str, date]] = {}
    orders = {"dmy", "mdy", "ymd"}
    advice = "Save the column as YYYY-MM-DD, or download the table again."
    for line, cell in cells.items():
        if cell not in readings:
            readings[cell] = _readings(cell)
            if not (orders := orders & readings[cell].keys()):
                table.refuse(line, f"{table.headings[key]} {cell!r} is no date like those above it. {advice}")
    orders = orders & {usual_order} or orders
    for line, cell in cells.items():
        if len(meanings := sorted({readings[cell][order] for order in orders})) > 1:
            table.refuse(line, f"the date {cell} is ambiguous: {meanings[0]} or {meanings[1]}. {advice}")
    return {line: readings[cell][min(orders)] for line, cell in cells.items()}


def birth_month(cell: str) -> date | None:
    """The middle of a month written as `01/1932`, or as a spreadsheet saves that: `Jan-32`, `1/1/1932`."""
    with suppress(ValueError, OverflowError):
        if len(parts := re.findall(r"\d+", cell)) >= 3 and len(parts[0]) < 4:
            cell = f"{max(int(parts[0]), int(parts[1]))}/{parts[2]}"  # the day is always the first
        elif len(parts) == 1 and len(parts[0]) == 2:
            cell = cell.replace(parts[0], f"19{parts[0]}")
        cell = re.sub(r"^(\d\d?)/(\d\d)$", r"\1/19\2", cell)
        born = _serial(cell) or parser.parse(cell, default=datetime(1, 7, 1))
        return date(born.year, born.month, 15) if 1880 < born.year < 2000 else None
    return None


def _serial(cell: str) -> date | None:
    days = whole_number(cell)
    return _SERIAL_ZERO + timedelta(days) if days and _SERIAL_DAYS[0] < days < _SERIAL_DAYS[1] else None


def _readings(cell: str) -> dict[str, date]:
    """What the cell means under each order of day, month and year that it allows."""
    parts, readings = _THREE_NUMBERS.fullmatch(cell), {}
    if parts and len(parts[1]) < 4:
        for order in {".": ["dmy"], "/": ["dmy", "mdy"], "-": ["dmy", "mdy", "ymd"]}[parts[2]]:
            day, month, year = (int(parts.group(1, 3, 4)[order.index(part)]) for part in "dmy")
            with suppress(ValueError):
                reading = date(year + 2000 * (year < 100), month, day)
                if reading <= date.today() or year >= 100:
                    readings[order] = reading
        return readings
    with suppress(ValueError, OverflowError):
        if parts:
            plain = date(*map(int, parts.group(1, 3, 4)))
        elif not (plain := _serial(cell) or _spelled(cell)):  # type: ignore[assignment]
            return {}
        readings = dict.fromkeys(("dmy", "mdy", "ymd"), plain)
    return readings


def _spelled(cell: str) -> date | None:
    """Such as `9-May-06`. The parser fills in what is missing, so two defaults must give one date."""
    first, second = (parser.parse(cell, default=datetime(2000 + n, n, n)).date() for n in (1, 2))
    return first if first == second else None
