"""The answers that are not a player's id, and what to call any answer."""

from collections.abc import Mapping
from typing import Final
from urllib.parse import unquote

OTHER: Final = "other"
"""Somebody who is not on the roster."""
MIXED: Final = "mixed"
"""The tracklet passes from one person to another, and is to be split."""
SEVERAL: Final = "box:several"
"""The box is around several people at once, so no split would help. No player's id has a colon."""
SKIPPED: Final = "skipped"
"""The annotator could not tell."""
NOT_PLAYERS: Final = (OTHER, MIXED, SEVERAL, SKIPPED)
TEAM_PREFIX: Final = "team:"
"""It starts an answer that gives only the team."""
_TITLES: Final = {OTHER: "Other", MIXED: "Mixed", SEVERAL: "Two in one box", SKIPPED: "A skip"}


def is_team(answer: str) -> bool:
    return answer.startswith(TEAM_PREFIX)


def answer_title(answer: str, titles: Mapping[str, str]) -> str:
    """The answer in words. `titles` are the players', by id."""
    if is_team(answer) and answer not in titles:
        return f"Somebody in {unquote(answer.removeprefix(TEAM_PREFIX))}"
    return titles.get(answer) or _TITLES.get(answer, answer)
