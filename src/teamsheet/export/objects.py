"""Everybody's boxes with their classes, and the ball, for training a detector."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from teamsheet.base.arrays import Bools, Ints
from teamsheet.export.result import Result
from teamsheet.match import Match, Track
from teamsheet.match.computed.masks import MASK_SHAPE, unpack
from teamsheet.match.tracks import NO_ORIGIN, ball_track
from teamsheet.match.work.roster import ROLES

CATEGORIES = (*ROLES, "ball")
_DISC: Bools = np.hypot(*np.meshgrid(*(np.linspace(-1, 1, side) for side in MASK_SHAPE[::-1]))) <= 1
"""An ellipse that fills its box."""


@dataclass(frozen=True, eq=False)
class Objects:
    """One row a box, in order of frame."""

    track: Track
    categories: Ints
    track_ids: Ints
    """`Result.numbers`, then one for the ball, then the unnamed tracklets'."""
    owners: Ints
    """The place in `Result.players`, or -1."""

    def mask(self, match: Match, row: int) -> Bools | Ints:
        """The ball gets an ellipse, and so does a person whose box somebody has added."""
        origin = self.track.origins[row]
        if match.masks is None or origin == NO_ORIGIN:
            return _DISC
        return unpack(match.masks[origin : origin + 1]).reshape(MASK_SHAPE)


def objects_in_batches(result: Result) -> Iterator[tuple[Ints, Objects]]:
    """Each batch's frames and boxes."""
    match, crops, ball_id = result.match, result.match.crops, max(result.numbers.values(), default=0) + 1
    votes = np.zeros((len(crops.counts), len(ROLES)), np.int64)
    np.add.at(votes, (crops.rows, crops.roles), 1)
    kinds = np.array([ROLES.index(player.kind) for player in result.players], np.int64)
    numbers = np.array([result.numbers[player] for player in result.tracks], np.int64)
    ball = ball_track(match)
    ball = ball.take(np.isin(ball.frames, result.frames))
    for frames, owners, named in result.batches():
        nameless, balls = (each.between(frames[0], frames[-1]) for each in (result.nameless, ball))
        rows, ones = match.tracklets.rows_of(nameless.origins), np.ones(len(balls.frames), np.int64)
        track = Track.join([named, nameless, balls])
        columns = (
            np.r_[kinds[owners], votes[rows].argmax(axis=1), len(ROLES) * ones],
            np.r_[numbers[owners], ball_id + match.tracklets.ids[rows], ball_id * ones],
            np.r_[owners, np.full(len(rows), -1), -ones],
        )
        order = np.argsort(track.frames, kind="stable")
        yield frames, Objects(track.take(order), *(column[order] for column in columns))
