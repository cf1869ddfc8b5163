"""Read eye positions from a table, as spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from facespace.client.replies import Eyes
from facespace.errors import InvalidError

COLUMNS = ("file", "x1", "y1", "x2", "y2")

_SEPARATORS = ",;\t|"
# By decimal mark. The other mark, a space or an apostrophe may group thousands.
_NUMBERS = {
    mark: re.compile(
        rf"\+?(\d+|[1-9]\d{{0,2}}([{group} '\u2019]\d{{3}})+)([{mark}]\d*)?(e[-+]?\d\d?)?"
    )
    for mark, group in (".,", ",.")
}


@dataclass(frozen=True)
class Row:
    """It has either `eyes`, or a `fault` that says why not."""

    line: int
    file: str
    eyes: Eyes | None
    fault: str | None = None


def read(path: Path) -> list[Row]:
    """Titles above the header, a row of units and rows with no position are left out."""
    try:
        text = path.read_text("utf-8-sig")
        separator, cells = _table(text, path)
    except UnicodeDecodeError, csv.Error:
        raise _refusal(path, "is not UTF-8 text. Save it in the format CSV UTF-8") from None
    cells = [(line, row) for line, row in cells if any(row[1:])]
    if not cells:
        raise _refusal(path, "has no row of eye positions below its header")
    marks = _decimal_marks([cell for _, row in cells for cell in row[1:]], separator)
    rows = (_row(line, row, marks) for line, row in cells)
    return [row for row in rows if row.file or row.eyes]


def _table(text: str, path: Path) -> tuple[str, list[tuple[int, list[str]]]]:
    """The separator is the one under which a row holds the columns' names."""
    best: set[str] = set()
    for separator in _SEPARATORS:
        rows = _rows(text, separator)
        for line, row in rows:
            names = [cell.casefold() for cell in row]
            best = max(best, set(COLUMNS).intersection(names), key=len)
            if len(best) < len(COLUMNS):
                continue
            if twice := [name for name in COLUMNS if names.count(name) > 1]:
                raise _refusal(path, f"has the column {twice[0]} twice in line {line}")
            return separator, [(n, _picked(path, n, cells, names)) for n, cells in rows]
    missing = ", ".join(name for name in COLUMNS if name not in best)
    raise _refusal(path, f"has no column {missing}. Its header must name {', '.join(COLUMNS)}")


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in row]) for row in reader)


def _picked(path: Path, line: int, cells: list[str], names: list[str]) -> list[str]:
    named = max(place for place, name in enumerate(names) if name) + 1
    if any(cell[:1].isdigit() for cell in cells[named:]):
        raise _refusal(
            path,
            f"has more cells in line {line} than in its header. Put quotes around a name or a "
            "number that holds the separator",
        )
    padded = cells + [""] * len(names)
    return [padded[names.index(name)] for name in COLUMNS]


def _decimal_marks(cells: list[str], separator: str) -> list[str]:
    """The marks that the table's numbers allow. Both remain where 1,250 could be either."""
    readable = [{mark for mark in _NUMBERS if _number(cell, mark) is not None} for cell in cells]
    marks = set(_NUMBERS).intersection(*filter(None, readable)) or set(_NUMBERS)
    # Where commas are decimal marks, spreadsheets separate with semicolons.
    if "." in marks and separator != ";" and not any("," in cell for cell in cells):
        return ["."]
    return sorted(marks)


def _number(cell: str, mark: str) -> float | None:
    text = unicodedata.normalize("NFKC", cell).lower()
    if not _NUMBERS[mark].fullmatch(text):
        return None
    return float(re.sub(rf"[^\de+{mark}-]", "", text).replace(",", "."))


def _row(line: int, cells: list[str], marks: list[str]) -> Row:
    file, numbers = cells[0], []
    for column, cell in zip(COLUMNS[1:], cells[1:], strict=True):
        readings = sorted({n for mark in marks if (n := _number(cell, mark)) is not None})
        if len(readings) != 1:
            fault = "which is no number of pixels."
            if readings:
                fault = f"which can be {readings[0]:g} or {readings[1]:g}. Use fewer decimals."
            return Row(line, file, None, f'{column} is "{cell}", {fault}')
        numbers += readings
    x1, y1, x2, y2 = numbers
    return Row(line, file, ((x1, y1), (x2, y2)))


def _refusal(path: Path, why: str) -> InvalidError:
    return InvalidError("invalid_eyes_file", f"{path} {why}. Nothing was enrolled.")
