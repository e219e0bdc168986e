"""Reading a table of shots, as `export --format shots` wrote it and the user then edited it."""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from teamsheet.base.errors import TeamsheetError
from teamsheet.readers.tables import find_columns, headed_tables, possible_readings

LIMIT_MEGABYTES = 5
_HEADINGS = {field: (field,) for field in ("first", "last", "kind", "replay", "camera")}
_TRUTHS = dict.fromkeys(("1", "true", "yes", "y", "x"), True) | dict.fromkeys(("0", "false", "no", "n"), False)


@dataclass(frozen=True)
class ShotRow:
    """A field that is None was left empty, and stays as it is."""

    where: str
    """The file and the line, for messages."""
    first: int
    last: int
    kind: str | None
    replay: bool | None
    camera: int | None


def read_shot_table(path: Path) -> list[ShotRow]:
    """In order of frame. No two overlap."""
    tables = headed_tables(path, possible_readings(path, LIMIT_MEGABYTES), _header_columns)
    if not tables:
        raise TeamsheetError(
            f"{path} is not a table of shots, whose header starts first,last,kind,replay. Edit an export in one of "
            "the formats shots, mot, cvat and label-studio."
        )
    rows = sorted(
        (_row(f"{path}, line {line}", cells) for line, cells in tables[0].records().items()), key=lambda row: row.first
    )
    for before, row in pairwise(rows):
        if row.first <= before.last:
            raise TeamsheetError(f"{row.where}: frame {row.first} is also in the shot {before.first} to {before.last}.")
    return rows


def _header_columns(cells: list[str]) -> dict[str, int]:
    columns = find_columns(cells, _HEADINGS)
    return columns if {"first", "last"} < columns.keys() else {}


def _row(where: str, cells: dict[str, str]) -> ShotRow:
    # A spreadsheet may write 7 as 7.0.
    text = {field: re.sub(r"[.,]0{1,2}$", "", cells.get(field, "")).casefold() for field in _HEADINGS}
    for field in ("first", "last", *["camera"] * bool(text["camera"])):
        if not re.fullmatch(r"[0-9]{1,9}", text[field]):
            raise TeamsheetError(f"{where}: `{field}` must be a plain whole number, not {cells.get(field, '')!r}.")
    if text["replay"] and text["replay"] not in _TRUTHS:
        raise TeamsheetError(f"{where}: `replay` must be 1 or 0, not {cells['replay']!r}.")
    first, last = int(text["first"]), int(text["last"])
    if last < first:
        raise TeamsheetError(f"{where}: the shot ends on frame {last}, before it starts.")
    camera = int(text["camera"]) if text["camera"] else None
    return ShotRow(where, first, last, text["kind"] or None, _TRUTHS.get(text["replay"]), camera)
