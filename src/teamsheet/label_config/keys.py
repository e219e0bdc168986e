"""The key of each answer. A key depends on its own player or team, so it stays the same when the roster grows."""

import re
import unicodedata
from string import ascii_lowercase

from teamsheet.match import MIXED, OTHER, SEVERAL, Player, Roster

_FIXED = {OTHER: "x", MIXED: "m", SEVERAL: "z"}
_RESERVED = "v"
"""Label Studio uses it for one of its tools."""


def assign_keys(roster: Roster) -> dict[str, str]:
    """By answer: a number to type, which teams may share, or else a letter. Some lack one if the letters run out."""
    numbers = {player.id: player.number for player in roster if _is_number(player.number)}
    for player in sorted(roster, key=_age):  # a placeholder goes by the number in his name
        number = player.name.rpartition(" ")[2]
        if player.id not in numbers and _is_number(number) and number not in numbers.values():
            numbers[player.id] = number
    # A number that is shared with no team to choose by could not be typed for the second.
    typable = {(numbers[p.id], p.team): p.id for p in sorted(roster, key=_age, reverse=True) if p.id in numbers}
    keys = _FIXED | {player: numbers[player] for player in typable.values()}
    named = [(answer, team) for team, answer in roster.team_answers.items()]
    named += [(player.id, player.name or player.role) for player in sorted(roster, key=_age) if player.id not in keys]
    for answer, name in named:
        if key := _free_letter(name, {*keys.values(), _RESERVED}):
            keys[answer] = key
    return keys


def _is_number(text: str) -> bool:
    return re.fullmatch("[0-9]{1,3}", text) is not None


def _age(player: Player) -> tuple[int, str]:
    """Ids count up, so this puts those who were added later last."""
    return len(player.id), player.id


def _free_letter(name: str, taken: set[str]) -> str | None:
    """An initial if possible, or else another letter of the name, or else any."""
    plain = unicodedata.normalize("NFKD", name).lower()
    letters = [*re.findall(r"\b[a-z]", plain), *re.findall("[a-z]", plain), *ascii_lowercase]
    return next((key for key in (*letters, *(f"shift+{letter}" for letter in letters)) if key not in taken), None)
