"""Reading a roster from the file that a user typed or saved."""

import logging
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from teamsheet.match.errors import TeamsheetError
from teamsheet.match.labels import NOT_PLAYERS
from teamsheet.match.roster import MAX_PLAYERS, ROLES, Player, Roster
from teamsheet.match.roster_headings import find_roster_columns, looks_like
from teamsheet.match.tables import Rows, readings
from teamsheet.match.times import parse_time

LIMIT_MEGABYTES = 5
_NO_MATCH_SECONDS = 5 * 3600
_HEADER_ROWS = 20
"""The header is looked for among so many rows, under titles and logos."""
_NAMING = {"id", "number", "name", "first", "last"}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RosterFile:
    path: Path
    roster: Roster
    ignored: tuple[str, ...] = ()
    """The headings of the columns that were not used."""

    @classmethod
    def read(cls, path: Path) -> "RosterFile":
        tables = readings(path, LIMIT_MEGABYTES)
        if not any(tables):
            raise TeamsheetError(f"{path} is empty. Give it a header such as number,name,team and a row a player.")
        headed = sorted(filter(None, map(_from_header, tables)), key=lambda rows: -len(_columns(rows[0][1])))
        players, ignored = _under_header(path, headed[0]) if headed else (_a_name_a_line(path, tables), ())
        if len(headed) > 1 and path.suffix.lower() == ".xlsx":
            log.warning("%s has players on %d sheets, and only one is read. Put all on one.", path, len(headed))
        if not 1 <= len(players) <= MAX_PLAYERS:
            raise TeamsheetError(f"{path} lists {len(players)} people. A roster has 1 to {MAX_PLAYERS}.")
        _check(path, players)
        return cls(path, Roster.of(list(players.values())), ignored)

    def __str__(self) -> str:
        """What was understood."""
        teams, kinds = Counter(p.team for p in self.roster if p.team), Counter(p.kind for p in self.roster)
        numbers = [player.number for player in self.roster if player.number]
        parts = [
            ", ".join(f"{count} {kind}{'s' * (count > 1)}" for kind in ROLES if (count := kinds[kind])),
            "Teams: " + (", ".join(f"{team} ({count})" for team, count in teams.items()) or "none"),
            "Shirt numbers: " + (", ".join(numbers) or "none"),
            *(["Columns ignored: " + ", ".join(self.ignored)] if self.ignored else []),
        ]
        return f"{self.path}: {'. '.join(parts)}."


def _columns(header: list[str]) -> dict[str, int]:
    return {field: places[0] for field, places in find_roster_columns(header).items()}


def _from_header(rows: Rows) -> Rows | None:
    """From the row that names the most fields on, if it names one by which to know a player."""
    named = {
        at: len(columns)
        for at, (_, cells) in enumerate(rows[:_HEADER_ROWS])
        if (columns := _columns(cells)).keys() & _NAMING
    }
    return rows[max(named, key=named.__getitem__) :] if named else None


def _under_header(path: Path, rows: Rows) -> tuple[dict[int, Player], tuple[str, ...]]:
    """The players by line, and the headings that were ignored."""
    (header_line, header), *rest = rows
    body = [(line, cells) for line, cells in rest if _columns(cells) != _columns(header)]  # it can stand over each team
    values = [[cells[at] if at < len(cells) else "" for _, cells in body] for at in range(len(header))]
    columns = _columns(header)
    for field, places in find_roster_columns(header).items():
        if field in _NAMING and len({tuple(values[at]) for at in places if any(values[at])}) > 1:
            raise TeamsheetError(
                f"{path}, line {header_line}: there are two columns {header[places[0]]!r}. If the teams stand side by "
                "side, put one under the other, and add a column `team`."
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
    return _with_goalkeepers(_players(path, header, body, columns)), tuple(titles.values())


def _with_goalkeepers(players: dict[int, Player]) -> dict[int, Player]:
    """G is a guard in basketball, but the goalkeeper wherever D is for defence."""
    has_defenders = any(player.role.upper() == "D" for player in players.values())
    return {
        line: replace(player, role="goalkeeper") if has_defenders and player.role.upper() == "G" else player
        for line, player in players.items()
    }


def _players(path: Path, header: list[str], body: Rows, columns: dict[str, int]) -> dict[int, Player]:
    players, teams = {}, dict[str, str]()
    for line, cells in body:
        if any(cells[len(header) :]):
            raise TeamsheetError(
                f"{path}, line {line}: more cells than the header has. Put quotes round a name with a comma."
            )
        fields = {"id": ""} | {field: cells[at] for field, at in columns.items() if at < len(cells)}
        for field in fields.keys() & {"id", "number"}:
            fields[field] = re.sub(r"^(\d+)[.,]0+$", r"\1", fields[field])  # a spreadsheet's 7.0
        fields["number"] = re.sub(r"^#\s*|^[-\N{EN DASH}\N{EM DASH}]+$", "", fields.get("number", ""))
        team = fields.get("team", "")
        fields["team"] = teams.setdefault(team.casefold(), team)  # as it was first written
        first, last = fields.pop("first", ""), fields.pop("last", "")
        name = fields.get("name", "")  # the whole name, or beside one part the other
        fields["name"] = (
            name if first in name and last in name else f"{first or name} {last or name * bool(first)}".strip()
        )
        times = {key: _time(fields.pop(key, ""), f"{path}, line {line}, column {key}") for key in ("on", "off")}
        if times["on"] and times["off"] is not None and times["on"] >= times["off"]:
            raise TeamsheetError(f"{path}, line {line}: `off` is not later than `on`.")
        player = Player(**fields, on=times["on"], off=times["off"])
        if not player.title:
            raise TeamsheetError(f"{path}, line {line}: this row has no id, number or name.")
        if player.number and not re.search(r"\d", player.number) and not player.name:
            raise TeamsheetError(f"{path}, line {line}: {player.number!r} is not a shirt number.")
        players[line] = player
    return players


def _time(cell: str, where: str) -> float | None:
    if re.fullmatch(r"[\d.,]*[1-9][\d.,]*", cell):
        raise TeamsheetError(f"{where}: is {cell} minutes or seconds? Write the video's time, such as {cell}:00.")
    try:
        seconds = parse_time(cell) if cell.strip("-") else None
    except TeamsheetError as error:
        raise TeamsheetError(f"{where}: {error}") from None
    if seconds and seconds >= _NO_MATCH_SECONDS:
        raise TeamsheetError(f"{where}: {cell} is hours into the video. A spreadsheet takes 12:30 so; write 0:12:30.")
    return seconds


def _a_name_a_line(path: Path, tables: list[Rows]) -> dict[int, Player]:
    for line, cells in (row for rows in tables for row in rows):
        if sum(map(bool, cells)) > 1:
            raise TeamsheetError(
                f"{path}, line {line}: several columns, but no header says what they are. "
                "Add a first line with any of id, number, name, team, role."
            )
    return {line: Player("", name=max(cells)) for line, cells in next(rows for rows in tables if rows)}


def _check(path: Path, players: dict[int, Player]) -> None:
    ids: dict[str, int] = {}
    shirts: dict[tuple[str, str], int] = {}
    for line, player in players.items():
        where = f"{path}, line {line}"
        if player.id.casefold() in NOT_PLAYERS:
            raise TeamsheetError(f"{where}: the id {player.id!r} is an answer of its own. Choose another.")
        if not re.fullmatch(r"(\w[\w .#-]*)?", player.id):
            raise TeamsheetError(f"{where}: use only letters, digits and . # - _ in the id {player.id!r}.")
        if player.id and (first := ids.setdefault(player.id, line)) != line:
            raise TeamsheetError(f"{where}: the id {player.id} is already on line {first}. Change one.")
        shirt = player.team.casefold(), player.number
        if player.team and player.number.isdigit() and (first := shirts.setdefault(shirt, line)) != line:
            raise TeamsheetError(
                f"{where}: number {player.number} of team {player.team} is already "
                f"{players[first].name or 'taken'} (line {first}). Give one of them another number."
            )
