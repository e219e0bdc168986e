"""Reading the rows of a roster from the file that a user typed or saved."""

import logging
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.times import parse_time
from teamsheet.readers.roster_headings import find_roster_columns, looks_like
from teamsheet.readers.tables import Table, headed_tables, possible_readings, single_column

LIMIT_MEGABYTES = 5
_LONGER_THAN_ANY_MATCH_SECONDS = 5 * 3600
_IDENTIFYING_FIELDS = {"id", "number", "name", "first", "last"}
"""A header must name one of these."""

Row = dict[str, Any]
"""One person's `id`, `number`, `name`, `team`, `role`, `on` and `off`, as far as the file gives them."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RosterTable:
    path: Path
    rows: dict[int, Row]
    """By line number."""
    ignored: tuple[str, ...] = ()
    """The headings of the columns that were not used."""

    @classmethod
    def read(cls, path: Path) -> RosterTable:
        readings = possible_readings(path, LIMIT_MEGABYTES)
        if not any(readings):
            raise TeamsheetError(f"{path} is empty. Give it a header such as number,name,team and a row a player.")
        tables = headed_tables(path, readings, _header_columns)
        if not tables:
            names = single_column(path, readings, "number,name,team")
            return cls(path, {line: {"id": "", "name": name} for line, name in names.items()})
        if len(tables) > 1 and path.suffix.lower() == ".xlsx":
            log.warning("%s has players on %d sheets, and only one is read. Put all on one.", path, len(tables))
        table, ignored = _choose_columns(tables[0])
        return cls(path, _with_goalkeepers(_rows(table)), ignored)


def _header_columns(cells: list[str]) -> dict[str, int]:
    columns = {field: places[0] for field, places in find_roster_columns(cells).items()}
    return columns if columns.keys() & _IDENTIFYING_FIELDS else {}


def _choose_columns(table: Table) -> tuple[Table, tuple[str, ...]]:
    """Resolve ambiguous headings by looking at the cells under them. Also return the headings that are ignored."""
    path, header, columns = table.path, table.header, table.columns
    # The header can be repeated above each team.
    body = [(line, cells) for line, cells in table.body if _header_columns(cells) != columns]
    values = [[cells[at] if at < len(cells) else "" for _, cells in body] for at in range(len(header))]
    for field, places in find_roster_columns(header).items():
        if field in _IDENTIFYING_FIELDS and len({tuple(values[at]) for at in places if any(values[at])}) > 1:
            raise TeamsheetError(
                f"{path}, line {table.header_line}: there are two columns {header[places[0]]!r}. If the teams stand "
                "side by side, put one under the other, and add a column `team`."
            )
    squads = [at for at, heading in enumerate(header) if heading.casefold() == "squad"]  # a team, or a squad number
    if squads and "number" not in columns and looks_like(values[squads[0]]) == "number":
        columns = {field: at for field, at in columns.items() if at != squads[0]} | {"number": squads[0]}

    unused = [at for at in range(len(header)) if at not in columns.values() and (header[at] or any(values[at]))]
    titles = {at: header[at] or f"column {at + 1}" for at in unused}
    for at in unused:
        if (guess := looks_like(values[at])) and guess not in columns:
            holds = {"number": "shirt numbers", "team": "teams"}[guess]
            log.warning("%s: %s is ignored. If it holds %s, give it the heading `%s`.", path, titles[at], holds, guess)
    return replace(table, columns=columns, body=body), tuple(titles.values())


def _with_goalkeepers(rows: dict[int, Row]) -> dict[int, Row]:
    """The role G means a guard in basketball. In a roster that also has D for defence, it means the goalkeeper."""
    roles = {line: row.get("role", "").upper() for line, row in rows.items()}
    keepers = [line for line, role in roles.items() if role == "G"] if "D" in roles.values() else []
    return rows | {line: rows[line] | {"role": "goalkeeper"} for line in keepers}


def _rows(table: Table) -> dict[int, Row]:
    path, rows, teams = table.path, dict[int, Row](), dict[str, str]()
    for line, cells in table.records().items():
        fields = {"id": ""} | cells
        for field in fields.keys() & {"id", "number"}:
            fields[field] = re.sub(r"^(\d+)[.,]0+$", r"\1", fields[field])  # a spreadsheet may save 7 as 7.0
        fields["number"] = re.sub(r"^#\s*|^[-\N{EN DASH}\N{EM DASH}]+$", "", fields.get("number", ""))
        team = fields.get("team", "")
        fields["team"] = teams.setdefault(team.casefold(), team)  # use the team's first spelling throughout
        first, last = fields.pop("first", ""), fields.pop("last", "")
        name = fields.get("name", "")  # the whole name or, next to a first or last name column, the other part
        fields["name"] = (
            name if first in name and last in name else f"{first or name} {last or name * bool(first)}".strip()
        )
        times = {key: _time(fields.pop(key, ""), f"{path}, line {line}, column {key}") for key in ("on", "off")}
        if times["on"] and times["off"] is not None and times["on"] >= times["off"]:
            raise TeamsheetError(f"{path}, line {line}: `off` is not later than `on`.")
        if not (fields["id"] or fields["number"] or fields["name"]):
            raise TeamsheetError(f"{path}, line {line}: this row has no id, number or name.")
        if fields["number"] and not re.search(r"\d", fields["number"]) and not fields["name"]:
            raise TeamsheetError(f"{path}, line {line}: {fields['number']!r} is not a shirt number.")
        rows[line] = {**fields, **times}
    return rows


def _time(cell: str, where: str) -> float | None:
    if re.fullmatch(r"[\d.,]*[1-9][\d.,]*", cell):
        raise TeamsheetError(f"{where}: is {cell} minutes or seconds? Write the video's time, such as {cell}:00.")
    try:
        seconds = parse_time(cell) if cell.strip("-") else None
    except TeamsheetError as error:
        raise TeamsheetError(f"{where}: {error}") from None
    if seconds and seconds >= _LONGER_THAN_ANY_MATCH_SECONDS:
        raise TeamsheetError(f"{where}: {cell} is hours into the video. A spreadsheet takes 12:30 so; write 0:12:30.")
    return seconds
