"""The places and speeds of a calibrated match's players and ball."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.match import Match, Track
from teamsheet.match.computed.cameras import Cameras
from teamsheet.match.tracks import ball_track
from teamsheet.match.work.landmarks import Pitch
from teamsheet.pitch.movement import Movement

METRE_COLUMNS = ("pitch_x", "pitch_y", "speed")


@dataclass(frozen=True, eq=False)
class Metres:
    """They are measured on whole tracks, so that they do not depend on which frames are exported."""

    pitch: Pitch
    cameras: Cameras
    movements: dict[str, Movement]
    """By player id, and by `ball`."""
    ball: str | None
    """The ball's id, if it is measured."""

    @classmethod
    def measure(
        cls, match: Match, pitch: Pitch, cameras: Cameras, tracks: Mapping[str, Track], with_ball: bool
    ) -> Metres:
        movements, ball = {id: Movement.of_person(track, match, cameras, pitch) for id, track in tracks.items()}, None
        if with_ball and match.ball:
            ball = "(ball)" if "ball" in tracks else "ball"  # a player may be called Ball
            movements[ball] = Movement.of_ball(ball_track(match), match, cameras, pitch)
        return cls(pitch, cameras, movements, ball)

    def of(self, ids: Sequence[str], owners: Ints, boxes: Track) -> Floats:
        """Rows of METRE_COLUMNS for a batch of boxes. Each one's owner is a place in `ids`."""
        values = np.empty((len(owners), len(METRE_COLUMNS)))
        for owner, id in enumerate(ids):
            values[owners == owner] = self.movements[id].on(boxes.frames[owners == owner])
        return values
