"""A track is all of one player's boxes, put together from the tracklets that have that player's name."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.base.boxes import areas, centres, clip
from teamsheet.match.folder import Match
from teamsheet.match.naming import Naming, Source
from teamsheet.match.work.answers import NOT_PLAYERS

NO_ORIGIN = -1
"""A corrected box has this in place of its index among the tracklets' boxes, if it is on none of them."""
TOP_SPEED = 6.0
"""The fastest that a player can move, in body heights a second. It corresponds to a sprinter's 10.5 m/s."""
_BOX_ERROR = 1.0
"""Extra distance allowed across a gap, in body heights, since the boxes at both ends are inaccurate. Set by hand."""
_MIN_IN_VIEW = 0.5
"""An interpolated box is kept if this share of it is inside the picture. Set by hand."""


@dataclass(frozen=True, eq=False)
class Track:
    """One row for each box, in order of frame. A player has at most one box on a frame."""

    frames: Ints
    boxes: Floats
    sources: Ints
    confidences: Floats
    origins: Ints
    """Each box's index among the tracklets' boxes. An interpolated one has that of the box before it."""
    detected: Bools
    """Whether a detector found the box on that very frame."""

    @classmethod
    def join(cls, tracks: Sequence[Track]) -> Track:
        none = np.empty(0, np.int64)
        columns = zip(
            (none, np.empty((0, 4), np.float32), none, np.empty(0), none, none > 0),
            *(vars(t).values() for t in tracks),
            strict=True,
        )
        return cls(*map(np.concatenate, columns))

    def take(self, rows: Ints | Bools | slice) -> Track:
        return Track(*(column[rows] for column in vars(self).values()))

    def between(self, first: int, last: int) -> Track:
        return self.take(slice(*np.searchsorted(self.frames, [first, last + 1])))

    def index(self, frame: int) -> int | None:
        at = int(np.searchsorted(self.frames, frame))
        return at if at < len(self.frames) and self.frames[at] == frame else None

    def table(self) -> Floats:
        """Rows of frame, left, top, width, height."""
        return np.column_stack([self.frames, self.boxes])


def build_tracks(match: Match, naming: Naming, max_gap_seconds: float) -> dict[str, Track]:
    """The track of each player who has any box."""
    match, sources, tracks = match.with_parts(naming.ids), naming.sources, {}
    for player in np.setdiff1d(naming.guesses[naming.named], NOT_PLAYERS):
        rows, frames, at = match.tracklets.unroll(np.flatnonzero(naming.named & (naming.guesses == player)))
        strongest_first = np.lexsort((-naming.confidences[rows], -naming.ranks[rows], frames))
        kept = strongest_first[np.unique(frames[strongest_first], return_index=True)[1]]
        track = Track(
            frames[kept],
            match.tracklets.boxes[at[kept]],
            sources[rows[kept]],
            naming.confidences[rows[kept]],
            at[kept],
            match.tracklets.detected[at[kept]],
        )
        tracks[str(player)] = _fill_gaps(track, match, max_gap_seconds)
    return tracks


def nameless_boxes(match: Match, rows: Ints) -> Track:
    """These tracklets' boxes in order of frame, with several on a frame. The confidence is the detector's."""
    tracklets = match.tracklets
    rows, frames, at = tracklets.unroll(rows)
    scores = match.crops.mean_scores[rows]
    boxes = Track(frames, tracklets.boxes[at], np.full(len(at), Source.PREDICTED), scores, at, tracklets.detected[at])
    return boxes.take(np.argsort(frames, kind="stable"))


def ball_track(match: Match) -> Track:
    if (ball := match.ball) is None:
        return Track.join([])
    sources = np.where(ball.detected, Source.PREDICTED, Source.INTERPOLATED)
    return Track(ball.frames, ball.boxes, sources, ball.scores, np.full(len(sources), NO_ORIGIN), ball.detected)


def _fill_gaps(track: Track, match: Match, max_gap_seconds: float) -> Track:
    """Interpolate over short occlusions, if the player could have run that far in the time."""
    timeline, frames = match.timeline, track.frames
    stabilised = timeline.to_stabilised(frames, track.boxes)
    seconds, heights = np.diff(timeline.times[frames - 1]), np.maximum(stabilised[1:, 3], stabilised[:-1, 3])
    distances = np.linalg.norm(np.diff(centres(stabilised), axis=0), axis=1) / heights
    gaps = np.flatnonzero(
        (np.diff(frames) > 1)
        & (seconds <= max_gap_seconds)
        & (np.diff(timeline.shots[frames - 1]) == 0)
        & (np.diff(match.shots.at(frames)) == 0)  # which has any cut that the user added
        & (distances <= _BOX_ERROR + TOP_SPEED * seconds)
    )
    before, new_frames, whole = timeline.interpolate(frames, track.boxes, gaps)
    boxes = clip(whole, match.manifest.width, match.manifest.height)
    in_view = areas(boxes) > _MIN_IN_VIEW * areas(whole)
    confidences = np.minimum(track.confidences[before], track.confidences[before + 1])
    sources = np.full(len(boxes), Source.INTERPOLATED)
    bridges = Track(new_frames, boxes, sources, confidences, track.origins[before], np.zeros(len(boxes), bool))
    both = Track.join([track, bridges.take(in_view)])
    return both.take(np.argsort(both.frames))
