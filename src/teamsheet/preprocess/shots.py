"""Saying of each shot what it shows, whether it is a replay, and which camera it looks like."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import pairwise

import cv2
import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

from teamsheet.base.arrays import Bools, Floats, Ints, Picture
from teamsheet.base.files import Arrays
from teamsheet.detection.detections import SURE_SCORE, Detections
from teamsheet.detection.surface import Surface
from teamsheet.match import Timeline
from teamsheet.match.computed.shots import ShotKind, Shots

# These were set by hand on the television clips.
CLOSE_HEIGHT = 0.4
"""A shot is close if its taller people have this share of the picture's height."""
_TALLER_QUANTILE = 0.8
_MIN_PEOPLED_SHARE = 0.25
"""A shot with somebody on the field in a smaller share of its frames shows no play."""
_CROWD_PEOPLE, _CROWD_SURFACE = 8, 0.03
"""Nor does one that has at least this many people, none of them near, and under this share of playing surface."""
_BANDS, _COLOUR_LEVELS = 3, 4
"""A picture's layout is a colour histogram for each of this many bands, from top to bottom."""
_SAME_CAMERA, _ZOOM_WEIGHT = 0.55, 0.45
"""One camera's shots are within this distance, on average. It is between their layouts, and grows by the second for
each factor of e between their people's heights."""
_MAX_GRAPHIC_SHARE = 0.4
"""A shot lacks the score graphic if that is on a smaller share of its frames. It often comes in late."""
_MAX_REPLAY_SECONDS = 90
"""A longer stretch without the graphic is half-time or a break."""
_MAX_WIPED_SECONDS = 40
"""Two logo wipes that are further apart are not a pair."""


@dataclass(frozen=True, eq=False)
class FrameTraits(Arrays):
    """What the shots are judged by. One row a detection frame."""

    frames: Ints
    heights: Floats
    """Of the taller people on the field, as a share of the picture's height. It is 0 if there is nobody."""
    people: Ints
    surface_shares: Floats
    has_score_graphic: Bools
    layouts: Floats

    @classmethod
    def of_frame(
        cls, frame: int, scene: Picture, height: int, found: Detections, surface: Surface, has_score_graphic: bool
    ) -> FrameTraits:
        """`scene` is the picture at any size, and `height` that of the one that the boxes are in."""
        heights = found.boxes[(found.scores > SURE_SCORE) & ~surface.off_field, 3] / height
        bands = np.array_split(scene, _BANDS)
        counts = np.array([cv2.calcHist([b], [0, 1, 2], None, [_COLOUR_LEVELS] * 3, [0, 256] * 3) for b in bands])
        row = (
            frame,
            np.quantile(heights, _TALLER_QUANTILE) if len(heights) else 0.0,
            len(found.boxes),
            float(surface.share),
            has_score_graphic,
            (counts.ravel() / counts.sum()).astype(np.float16),
        )
        return cls(*(np.array([value]) for value in row))

    @classmethod
    def join(cls, parts: Sequence[FrameTraits]) -> FrameTraits:
        none = np.empty(0, np.int64)
        empty = cls(
            none,
            np.empty(0),
            none,
            np.empty(0),
            np.empty(0, bool),
            np.empty((0, _BANDS * _COLOUR_LEVELS**3), np.float16),
        )
        return cls(*(np.concatenate([getattr(part, f.name) for part in (empty, *parts)]) for f in fields(cls)))


def describe_shots(timeline: Timeline, traits: FrameTraits, wipes: Ints) -> Shots:
    """`wipes` are the first frames of the shots that a logo wipe brings in."""
    first, last = timeline.shot_spans()
    starts, stops = np.searchsorted(traits.frames, first), np.searchsorted(traits.frames, last, side="right")
    own = [slice(start, stop) for start, stop in zip(starts, stops, strict=True)]
    kinds = np.array([_kind(traits, rows) for rows in own])
    times = timeline.times[first - 1], timeline.times[last - 1]
    replays = _without_graphic(traits, own, *times)
    if not replays.any():
        replays = _between_wipes(np.isin(first, wipes), times[0])
    return Shots(first, last, kinds, replays, _cameras(traits, own))


def _usual_height(traits: FrameTraits, rows: slice) -> float:
    heights = traits.heights[rows]
    return float(np.median(heights[heights > 0])) if heights.any() else 0


def _kind(traits: FrameTraits, rows: slice) -> ShotKind:
    heights = traits.heights[rows]
    if np.count_nonzero(heights) <= _MIN_PEOPLED_SHARE * len(heights):
        return "other"
    if _usual_height(traits, rows) >= CLOSE_HEIGHT:
        return "close"
    is_crowd = (
        np.median(traits.people[rows]) >= _CROWD_PEOPLE and np.median(traits.surface_shares[rows]) < _CROWD_SURFACE
    )
    return "other" if is_crowd else "wide"


def _without_graphic(traits: FrameTraits, own: list[slice], starts: Floats, ends: Floats) -> Bools:
    """Broadcasters take the score graphic off during a replay."""
    shown = [traits.has_score_graphic[rows] for rows in own]
    replays = np.array([each.sum() < _MAX_GRAPHIC_SHARE * len(each) for each in shown]) & traits.has_score_graphic.any()
    for start, stop in np.flatnonzero(np.diff(replays, prepend=False, append=False)).reshape(-1, 2):
        replays[start:stop] = ends[stop - 1] - starts[start] <= _MAX_REPLAY_SECONDS
    return np.asarray(replays, bool)


def _between_wipes(is_wiped_in: Bools, starts: Floats) -> Bools:
    """Others put a logo wipe before and after it. The closest wipes pair off first, since play lasts longer."""
    replays, paired = np.zeros(len(starts), bool), set[int]()
    for one, two in sorted(
        pairwise(np.flatnonzero(is_wiped_in).tolist()), key=lambda pair: starts[pair[1]] - starts[pair[0]]
    ):
        if starts[two] - starts[one] <= _MAX_WIPED_SECONDS and not paired & {one, two}:
            replays[one:two] = True
            paired |= {one, two}
    return replays


def _cameras(traits: FrameTraits, own: list[slice]) -> Ints:
    """Numbered from 1, in order of first appearance."""
    if len(own) < 2:
        return np.ones(len(own), np.int64)
    layouts = [np.sqrt(traits.layouts[rows].sum(axis=0, dtype=float) / max(rows.stop - rows.start, 1)) for rows in own]
    zooms = np.log([max(_usual_height(traits, rows), 1e-3) for rows in own])
    distances = pdist(np.column_stack([layouts, _ZOOM_WEIGHT * zooms]))
    clusters = fcluster(linkage(distances, "average"), _SAME_CAMERA, "distance")
    _, firsts, places = np.unique(clusters, return_index=True, return_inverse=True)
    numbers: Ints = 1 + np.argsort(np.argsort(firsts))[places]
    return numbers
