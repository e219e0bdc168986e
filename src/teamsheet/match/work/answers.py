"""The answers that are not a player's id."""

from typing import Final

OTHER: Final = "other"
"""Somebody who is not on the roster."""
MIXED: Final = "mixed"
"""The tracklet shows more than one person."""
SKIPPED: Final = "skipped"
"""The annotator could not tell."""
NOT_PLAYERS: Final = (OTHER, MIXED, SKIPPED)
TEAM_PREFIX: Final = "team:"
"""It starts an answer that gives only the team. No player's id has a colon."""


def is_team(answer: str) -> bool:
    return answer.startswith(TEAM_PREFIX)
