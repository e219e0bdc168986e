"""Name every player in a match video from a handful of labels."""

from typing import TYPE_CHECKING

from teamsheet.api import Match, Server, train_detector
from teamsheet.base.errors import TeamsheetError
from teamsheet.match import MIXED, OTHER, SEVERAL, Conflict, Label, Player, Prediction, Roster, Settings
from teamsheet.match.naming import Chances
from teamsheet.match.plugins import Plugins
from teamsheet.match.tracklet import Tracklet

__all__ = [
    "MIXED",
    "OTHER",
    "SEVERAL",
    "Chances",
    "Conflict",
    "Label",
    "Loop",
    "Match",
    "Player",
    "Plugins",
    "Prediction",
    "Roster",
    "Server",
    "Settings",
    "TeamsheetError",
    "Tracklet",
    "train_detector",
]

if TYPE_CHECKING:
    from teamsheet.identity import Loop
else:

    def __getattr__(name):
        """Import `Loop` on first use: it brings in torch, which `status` and `export` do without."""
        if name == "Loop":
            from teamsheet.identity import Loop

            return Loop
        raise AttributeError(f"module 'teamsheet' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
