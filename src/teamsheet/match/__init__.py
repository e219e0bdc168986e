"""A match: what preprocessing found (`computed`), what people did (`work`), and the folder that keeps both."""

from teamsheet.match.computed.timeline import Timeline
from teamsheet.match.computed.tracklets import Crops, Tracklets
from teamsheet.match.folder import Match
from teamsheet.match.naming import Naming, Prediction, Source
from teamsheet.match.question import Question
from teamsheet.match.settings import Settings
from teamsheet.match.tracks import Track, build_tracks
from teamsheet.match.work.answers import MIXED, OTHER, SEVERAL, SKIPPED
from teamsheet.match.work.conflicts import Conflict
from teamsheet.match.work.labels import Label
from teamsheet.match.work.roster import Player, Roster

__all__ = [
    "MIXED",
    "OTHER",
    "SEVERAL",
    "SKIPPED",
    "Conflict",
    "Crops",
    "Label",
    "Match",
    "Naming",
    "Player",
    "Prediction",
    "Question",
    "Roster",
    "Settings",
    "Source",
    "Timeline",
    "Track",
    "Tracklets",
    "build_tracks",
]
