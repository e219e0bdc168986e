"""MOTChallenge text, with a table of who each number is."""

from pathlib import Path

from teamsheet.export.result import Result
from teamsheet.export.table import csv_cells
from teamsheet.match import Roster
from teamsheet.match.files import atomic, write_text


def track_numbers(roster: Roster) -> list[int]:
    """The roster's ids if they are all plain numbers, and otherwise each player's place in it."""
    if all(player.isdecimal() and player == str(int(player)) for player in roster.ids):
        return [int(player) for player in roster.ids]
    return list(range(1, len(roster) + 1))


def write_mot(result: Result, path: Path) -> None:
    numbers = track_numbers(result.roster)
    with atomic(path) as scratch, scratch.open("w", encoding="ascii", newline="") as file:
        for rows in result.batches():
            columns = (rows.frames, rows.players, *rows.boxes.T, rows.confidences)
            file.writelines(
                f"{frame},{numbers[player]},{left:.1f},{top:.1f},{width:.1f},{height:.1f},{sure:.3f},-1,-1,-1\n"
                for frame, player, left, top, width, height, sure in zip(
                    *(column.tolist() for column in columns), strict=True
                )
            )
    people = [
        csv_cells([str(number), player.id, player.number, player.name, player.team, player.role])
        for number, player in zip(numbers, result.roster, strict=True)
    ]
    write_text(path.with_suffix(".players.csv"), "\n".join(["track,player,number,name,team,role", *people, ""]))
