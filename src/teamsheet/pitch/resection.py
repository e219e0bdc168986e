"""A camera from landmarks alone, and what is wrong with landmarks that give none."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints, spread, unit
from teamsheet.match.computed.cameras import PARAMETERS, POSITION, ROLL, centred, project
from teamsheet.match.work.landmarks import Landmark, Pitch
from teamsheet.pitch.adjustment import PIXEL, adjust, click_term
from teamsheet.pitch.aiming import aim

MIN_LANDMARKS = 4
"""A camera has a position, three angles and a focal length. Four points give eight numbers."""
# These were set by hand.
MISFIT = 8 * PIXEL
"""A click that is further than this from where the camera sees its landmark does not fit."""
_MIN_BREADTH = 0.01
"""Landmarks are collinear if none is further from their line than this share of the pitch's length."""
_MIN_AREA = 2e-4
"""Three points in a picture that span less than this do not tell left from right."""
_MOST_COMPARED = 20
_BEARINGS, _ELEVATIONS = np.radians(np.arange(0, 360, 10)), np.radians([4, 8, 13, 20, 30, 45, 70])
_DISTANCES = np.array([0.15, 0.3, 0.45, 0.6, 0.8, 1.1, 1.6, 3, 10])
"""The search starts from these places around the centre of the pitch. Distances are in its lengths."""
_ROUGH_ROLL, _ROUGH_OUTLIER = np.radians(3), 30


@dataclass(frozen=True, eq=False)
class Clicks:
    """Landmarks as arrays."""

    landmarks: tuple[Landmark, ...]
    frames: Ints
    points: Floats
    places: Floats

    @classmethod
    def of(cls, landmarks: Sequence[Landmark], size: tuple[int, int]) -> Clicks:
        table = np.reshape([(each.frame, *each.pixel, *each.place) for each in landmarks], (-1, 5))
        return cls(tuple(landmarks), table[:, 0].astype(np.int64), centred(table[:, 1:3], size), table[:, 3:])

    def __len__(self) -> int:
        return len(self.frames)

    def take(self, chosen: Bools) -> Clicks:
        kept = tuple(each for each, is_kept in zip(self.landmarks, chosen, strict=True) if is_kept)
        return Clicks(kept, self.frames[chosen], self.points[chosen], self.places[chosen])

    def on(self, frames: Ints | int) -> Clicks:
        return self.take(np.isin(self.frames, frames))

    @property
    def distinct(self) -> int:
        return len(np.unique(self.places.round(2), axis=0))

    def are_collinear(self, pitch: Pitch) -> bool:
        offsets = self.places - self.places.mean(axis=0)
        return bool(np.abs(offsets @ np.linalg.svd(offsets)[2][1]).max() < _MIN_BREADTH * pitch.length)

    def suffice(self, pitch: Pitch) -> bool:
        has_three = len(self) > 0 and np.bincount(self.frames).max() >= MIN_LANDMARKS - 1
        return bool(has_three and self.distinct >= MIN_LANDMARKS and not self.are_collinear(pitch))

    def are_mirrored(self) -> bool:
        """For one frame's. Seen from above the ground, three places that go round to the left still do so."""
        rows = spread(len(self), min(len(self), _MOST_COMPARED))
        triples = np.array(list(combinations(rows, 3)), np.int64).reshape(-1, 3)
        seen, true = (np.linalg.det(each[triples[:, 1:]] - each[triples[:, :1]]) for each in (self.points, self.places))
        votes = (np.sign(seen) * np.sign(true.round(3)))[np.abs(seen) > _MIN_AREA]  # a picture's y goes down
        return bool(np.count_nonzero(votes) and (votes > 0).sum() > 3 * (votes < 0).sum())

    def errors(self, cameras: Floats, frames: Ints) -> Floats:
        """In lengths of the picture. `frames` are those of the cameras, in order."""
        seen = project(cameras[np.searchsorted(frames, self.frames)], self.places[:, None])[:, 0]
        return np.asarray(np.nan_to_num(np.linalg.norm(seen - self.points, axis=1), nan=np.inf))


def resect(clicks: Clicks, pitch: Pitch) -> tuple[Ints, Floats]:
    """The frames that have two landmarks or more, and their cameras."""
    frames, counts = np.unique(clicks.frames, return_counts=True)
    clicks, frames = clicks.on(frames[counts > 1]), frames[counts > 1]
    bearing, rise, distance = map(np.ravel, np.meshgrid(_BEARINGS, _ELEVATIONS, _DISTANCES * pitch.length))
    starts = np.zeros((len(bearing), PARAMETERS))
    starts[:, POSITION] = (distance * [np.cos(rise) * np.sin(bearing), -np.cos(rise) * np.cos(bearing), np.sin(rise)]).T
    costs, aimed = np.zeros(len(starts)), []
    for own in map(clicks.on, frames):
        cameras, errors = aim(
            starts, own.points, unit(np.pad(own.places, ((0, 0), (0, 1))) - starts[:, None, POSITION])
        )
        costs += np.log1p((errors / MISFIT) ** 2).sum(axis=1) + np.log1p((cameras[:, ROLL] / _ROUGH_ROLL) ** 2)
        aimed.append(cameras)
    cameras, views = np.array(aimed)[:, costs.argmin()], np.searchsorted(frames, clicks.frames)
    return frames, adjust(cameras, 0 * frames, [click_term(views, clicks.points, clicks.places, _ROUGH_OUTLIER)])


def resect_without_slips(clicks: Clicks, pitch: Pitch) -> tuple[Ints, Floats, Clicks] | None:
    """Also the landmarks that fit. None if too many do not, or too few are left to tell which."""

    def worst(own: Clicks) -> tuple[float, Ints, Floats, Clicks]:
        frames, cameras = resect(own, pitch)
        return float(own.on(frames).errors(cameras, frames).max()), frames, cameras, own

    best, fewest = worst(clicks), max(MIN_LANDMARKS + 1, 2 * len(clicks) / 3)
    while best[0] > MISFIT / 2 and len(kept := best[3]) - 1 >= fewest:
        errors = np.zeros(len(kept))
        errors[np.isin(kept.frames, best[1])] = kept.on(best[1]).errors(best[2], best[1])
        rests = [kept.take(np.arange(len(kept)) != row) for row in np.argsort(-errors)[: 2 * MIN_LANDMARKS]]
        without = min((worst(rest) for rest in rests if rest.suffice(pitch)), key=lambda each: each[0], default=best)
        if without is best or (best[0] <= MISFIT and without[0] > best[0] / 3):
            break
        best = without
    return best[1:] if best[0] <= MISFIT else None
