"""Reading a roster from the file that a user typed or saved."""

import re
from pathlib import Path

from teamsheet.match.errors import TeamsheetError
from teamsheet.match.labels import NOT_PLAYERS
from teamsheet.match.roster import MAX_PLAYERS, Player
from teamsheet.match.tables import Rows, find_columns, readings
from teamsheet.match.times import parse_time

LIMIT_MEGABYTES = 5
_NO_MATCH_SECONDS = 5 * 3600
_HEADINGS = {
    "id": ("id", "playerid"),
    "number": ("number", "no", "nr", "#", "shirt", "shirtnumber", "jersey", "jerseynumber"),
    "name": ("name", "playername", "fullname", "player"),
    "team": ("team", "teamname", "club"),
    "first": ("firstname", "forename", "givenname"),
    "last": ("lastname", "surname", "familyname"),
    "role": ("role", "position", "pos"),
    "on": ("on", "subon"),
    "off": ("off", "suboff"),
}


def read_players(path: Path) -> list[Player]:
    """The file's players, whose ids are empty where it gives none."""
    tables = readings(path, LIMIT_MEGABYTES)
    headers = [(rows, at) for rows in tables for at in range(min(len(rows), 20))]
    if not headers:
        raise TeamsheetError(f"{path} is empty. Give it a header such as number,name,team and a row a player.")
    rows, at = max(headers, key=lambda header: len(_columns(header[0][header[1]][1])))
    columns = _columns(rows[at][1])
    if columns.keys() & {"id", "number", "name", "first", "last"}:
        players = _under_header(path, rows[at:], columns)
    else:
        players = _a_name_a_line(path, tables)
    if not 1 <= len(players) <= MAX_PLAYERS:
        raise TeamsheetError(f"{path} lists {len(players)} people. A roster has 1 to {MAX_PLAYERS}.")
    _check(path, players)
    return list(players.values())


def _columns(header: list[str]) -> dict[str, int]:
    return find_columns(header, _HEADINGS)


def _under_header(path: Path, rows: Rows, columns: dict[str, int]) -> dict[int, Player]:
    header, players = rows[0][1], {}
    for line, cells in rows[1:]:
        if any(cells[len(header) :]):
            raise TeamsheetError(
                f"{path}, line {line}: more cells than the header has. Put quotes round a name with a comma."
            )
        if _columns(cells) == columns:  # the header again, above a second team
            continue
        fields = {"id": ""} | {field: cells[at] for field, at in columns.items() if at < len(cells)}
        for field in fields.keys() & {"id", "number"}:
            fields[field] = re.sub(r"^(\d+)[.,]0+$", r"\1", fields[field])  # a spreadsheet's 7.0
        first, last = fields.pop("first", ""), fields.pop("last", "")
        if not (name := fields.get("name", "")) or last not in name:
            fields["name"] = f"{first or name} {last}".strip()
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
