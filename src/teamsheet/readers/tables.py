"""Reading tables from text files and Excel workbooks, in the usual encodings and with the usual separators."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bs4.dammit import UnicodeDammit

from teamsheet.base.errors import TeamsheetError

SEPARATORS = ",;\t|"
_CONTROLS = re.compile("[\x00-\x1f\x7f\ufeff\ufffe\uffff]")
"""Control characters, which are replaced by spaces. XML cannot hold them, and a terminal would act on some."""

_HEADER_ROWS = 20
"""The header is looked for among this many rows, since titles and logos can stand above it."""

Rows = list[tuple[int, list[str]]]
"""The rows that are not empty, each with its line number."""


@dataclass(frozen=True)
class Table:
    """A header, and the rows under it."""

    path: Path
    header_line: int
    header: list[str]
    columns: dict[str, int]
    """The column index of each field that the header names."""
    body: Rows

    def records(self) -> dict[int, dict[str, str]]:
        """For each line number, that row's cells by field name."""
        for line, cells in self.body:
            if any(cells[len(self.header) :]):
                raise TeamsheetError(
                    f"{self.path}, line {line}: more cells than the header has. Put quotes round a name with a comma."
                )
        return {
            line: {field: cells[at] for field, at in self.columns.items() if at < len(cells)}
            for line, cells in self.body
        }


def read_text(path: Path, limit_megabytes: int) -> str:
    if not path.is_file():
        raise TeamsheetError(f"{path}: no such file.")
    if path.stat().st_size > limit_megabytes << 20:
        raise TeamsheetError(f"{path} is over the limit of {limit_megabytes} MB for this kind of file.")
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise TeamsheetError(f"{path} is not a text file.")
    return text


def possible_readings(path: Path, limit_megabytes: int, tidy_spaces: bool = True) -> list[Rows]:
    """Return each possible reading of the file as a table: one for each sheet, or one for each separator."""
    if path.suffix.lower() == ".xlsx" and path.is_file():
        tables = _sheets(path, limit_megabytes)
    else:
        text = read_text(path, limit_megabytes)
        try:
            tables = [_split(text, separator) for separator in SEPARATORS]
        except csv.Error as error:
            raise TeamsheetError(f"{path} cannot be read as a table: {error}.") from error

    def tidy(cell: str) -> str:
        plain = _CONTROLS.sub(" ", cell)
        return " ".join(plain.split()) if tidy_spaces else plain.strip()

    return [[(line, list(map(tidy, cells))) for line, cells in rows if "".join(cells).strip()] for rows in tables]


def headed_tables(path: Path, readings: list[Rows], columns_in: Callable[[list[str]], dict[str, int]]) -> list[Table]:
    """A table for each reading that has a header. The one whose header names the most fields comes first.

    `columns_in` returns the column index of each field that a row names. It is empty if the row is not a header.
    """
    tables = []
    for rows in readings:
        candidates = [columns_in(cells) for _, cells in rows[:_HEADER_ROWS]]
        if columns := max(candidates, key=len, default=None):
            at = candidates.index(columns)
            tables.append(Table(path, *rows[at], columns, rows[at + 1 :]))
    return sorted(tables, key=lambda table: -len(table.columns))


def single_column(path: Path, readings: list[Rows], example_header: str) -> dict[int, str]:
    """For a file with no header and one value a line: the values by line number."""
    for line, cells in (row for rows in readings for row in rows):
        if sum(map(bool, cells)) > 1:
            raise TeamsheetError(
                f"{path}, line {line}: several columns, but no header says what they are. Add a first line such as "
                f"{example_header}, or put quotes round a name with a comma."
            )
    return {line: max(cells) for line, cells in next(filter(None, readings), [])}


def find_columns(header: list[str], headings: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Find the column index of each field. `headings` lists the headings that each field may have, best first."""
    plain = [re.sub(r"[\s_.:-]", "", cell.casefold()) for cell in header]
    found = {field: [plain.index(name) for name in names if name in plain] for field, names in headings.items()}
    return {field: places[0] for field, places in found.items() if places}


def _split(text: str, separator: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return [(reader.line_num, cells) for cells in reader]


def _sheets(path: Path, limit_megabytes: int) -> list[Rows]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > limit_megabytes << 20:
                raise TeamsheetError(f"{path} unpacks to more than the limit of {limit_megabytes} MB.")
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as workbook:
            return list(map(_filled_rows, workbook.worksheets))
    except (zipfile.BadZipFile, KeyError) as error:
        raise TeamsheetError(f"{path} is not an Excel workbook. Save it again as .xlsx or .csv.") from error


def _filled_rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # otherwise one formatted cell far down makes openpyxl yield every empty row above it
    rows = ((line, row) for line, row in enumerate(sheet.values, 1) if row.count(None) < len(row))
    return [(line, ["" if cell is None else str(cell) for cell in row]) for line, row in rows]
