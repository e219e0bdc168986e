"""Where somebody is on the pitch, how fast he moves, and what that adds up to."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.base.boxes import feet
from teamsheet.match import Match, Track
from teamsheet.match.computed.cameras import Cameras
from teamsheet.match.work.landmarks import Pitch
from teamsheet.pitch.standing import standing_places


@dataclass(frozen=True)
class Mover:
    smoothing_seconds: float
    top_speed: float
    """Anything faster, in metres a second, is a fault of the track."""


_PERSON = Mover(0.4, 12.0)
"""With this Gaussian, distances on basketball-tv agree with the league's own. No player reaches that speed."""
_BALL = Mover(0.1, 45.0)
# The ball's and these were set by hand.
_OUTSIDE = 0.1
"""A place that is further outside the pitch than this share of its length is not on the ground."""
_JUMP_METRES = 1.5
"""A step that is this much longer than top speed allows is a change of person."""
_MIN_SECONDS = 0.5
"""A shorter stretch gives no speed, and a shorter burst is no sprint."""
_KERNEL_SIGMAS = 3


@dataclass(frozen=True, eq=False)
class Movement:
    """One row for each box of a track. What is not known is NaN."""

    frames: Ints
    places: Floats
    speeds: Floats
    """There are none in a replay, which may be in slow motion."""

    @classmethod
    def of_person(cls, track: Track, match: Match, cameras: Cameras, pitch: Pitch) -> Movement:
        seen = standing_places(cameras.parameters[track.frames - 1], track.boxes, tuple(cameras.size))
        return cls._of(track, seen, match, pitch, _PERSON)

    @classmethod
    def of_ball(cls, track: Track, match: Match, cameras: Cameras, pitch: Pitch) -> Movement:
        """It is taken to be on the ground."""
        return cls._of(track, cameras.to_pitch(track.frames, feet(track.boxes)), match, pitch, _BALL)

    @classmethod
    def _of(cls, track: Track, seen: Floats, match: Match, pitch: Pitch, mover: Mover) -> Movement:
        places, speeds = np.full(seen.shape, np.nan), np.full(len(seen), np.nan)
        limits = np.array([pitch.length, pitch.width]) / 2 + _OUTSIDE * pitch.length
        rows = np.flatnonzero((np.abs(seen) <= limits).all(axis=1))
        if len(rows):
            places[rows], speeds[rows] = _smoothed(track.frames[rows], seen[rows], match, mover)
        speeds[match.shots.is_replay(track.frames) | (speeds > mover.top_speed)] = np.nan
        return cls(track.frames, places, speeds)

    def on(self, frames: Ints) -> Floats:
        """Rows of x, y and speed, for any frames."""
        rows, values = np.searchsorted(self.frames, frames), np.full((len(frames), 3), np.nan)
        has = rows < np.searchsorted(self.frames, frames, side="right")
        values[has] = np.column_stack([self.places[rows[has]], self.speeds[rows[has]]])
        return values

    @property
    def is_measured(self) -> Bools:
        return ~np.isnan(self.speeds)

    def totals(self, match: Match, pitch: Pitch) -> Totals:
        seconds = match.timeline.durations[self.frames - 1] * self.is_measured
        speeds = np.nan_to_num(self.speeds)
        is_fast = speeds >= pitch.sprint_speed
        bursts = np.cumsum(~is_fast | (np.diff(self.frames, prepend=0) > 1))
        sprints = (np.bincount(bursts, seconds * is_fast) >= _MIN_SECONDS).sum()
        return Totals(float(seconds.sum()), float(speeds @ seconds), float(speeds.max(initial=0)), int(sprints))


@dataclass(frozen=True)
class Totals:
    """Over the live frames on which he was measured."""

    seconds: float
    distance: float
    top_speed: float
    sprints: int


def _smoothed(frames: Ints, places: Floats, match: Match, mover: Mover) -> tuple[Floats, Floats]:
    """A line is fitted around each frame, within its unbroken stretch. Unlike a mean, it is right at the ends."""
    times, sigma = match.timeline.times[frames - 1], mover.smoothing_seconds * match.manifest.fps
    is_jump = np.linalg.norm(np.diff(places, axis=0), axis=1) > _JUMP_METRES + mover.top_speed * np.diff(times)
    stretches = np.cumsum(np.append(0, is_jump | (np.diff(frames) > 1) | (np.diff(match.shots.at(frames)) != 0)))
    times = times - times[np.searchsorted(stretches, stretches)]
    radius = int(np.ceil(_KERNEL_SIGMAS * sigma))
    at = np.arange(len(frames)) + radius * stretches
    moments = np.zeros((7, at[-1] + 1))
    moments[:, at] = np.vstack([np.ones(len(at)), times, times**2, places.T, times * places.T])
    sums = gaussian_filter1d(moments, sigma, mode="constant", radius=radius)[:, at]
    means = sums[1:] / sums[0]
    time, place = means[0], means[2:4]
    velocity = (means[4:] - time * place) / np.maximum(means[1] - time**2, 1e-9)
    is_long = np.bincount(stretches)[stretches] >= max(_MIN_SECONDS * match.manifest.fps, 2)
    return (place + velocity * (times - time)).T, np.where(is_long, np.hypot(*velocity), np.nan)
