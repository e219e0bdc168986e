"""A colour for each team, the same in every export."""

from itertools import cycle

from teamsheet.match import Roster

Colour = tuple[int, int, int]
_NAMED = {"red": (200, 30, 40), "blue": (20, 90, 200), "green": (0, 110, 70), "black": (30, 30, 30)}
_OTHERS = [(0, 100, 170), (200, 80, 0), (140, 60, 160), (80, 80, 80)]
"""Dark enough for white text, and distinct to the colour-blind."""


def team_colours(roster: Roster) -> dict[str, Colour]:
    """The colour of each player's team, by player id."""
    teams = dict(zip(dict.fromkeys(player.team for player in roster), cycle(_OTHERS), strict=False))
    return {player.id: _NAMED.get(player.team.casefold(), teams[player.team]) for player in roster}
