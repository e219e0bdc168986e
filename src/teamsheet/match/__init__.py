"""The nouns of a match, and the folder that keeps them."""

from teamsheet.match.errors import TeamsheetError
from teamsheet.match.folder import Match
from teamsheet.match.labels import MIXED, OTHER, SKIPPED, Conflict, Label
from teamsheet.match.naming import Naming, Prediction, Source
from teamsheet.match.roster import Player, Roster
from teamsheet.match.settings import Settings
from teamsheet.match.timeline import Timeline
from teamsheet.match.tracklets import Crops, Tracklets
from teamsheet.match.tracks import Track, build_tracks

__all__ = [
    "MIXED",
    "OTHER",
    "SKIPPED",
    "Conflict",
    "Crops",
    "Label",
    "Match",
    "Naming",
    "Player",
    "Prediction",
    "Roster",
    "Settings",
    "Source",
    "TeamsheetError",
    "Timeline",
    "Track",
    "Tracklets",
    "build_tracks",
]
