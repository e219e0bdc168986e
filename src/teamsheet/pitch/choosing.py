"""Choosing the frame on which landmarks would add most."""

from collections.abc import Collection, Iterator

import cv2
import numpy as np

from teamsheet.base.arrays import Ints, spread
from teamsheet.match.computed.cameras import PAN, is_in_picture, project
from teamsheet.pitch.calibrator import Calibration
from teamsheet.pitch.fitting import from_clicked, linked_groups
from teamsheet.pitch.resection import MIN_LANDMARKS
from teamsheet.pitch.views import View

# These were set by hand.
_MIN_GAIN = 0.1
"""The gain of another camera is its share of the live wide shots. That of a known camera's frame is how much nearer it
brings the views to a clicked one, on average, in lengths of the picture."""
_NEAR = 0.2
"""Views that are this near to a clicked one gain nothing."""
_MOST_CANDIDATES = 30
_LONG_LINE, _DIRECTIONS, _STAND_SHARE = 0.05, 12, 0.3
"""Lines count from this share of the picture's width, in so many directions, and below this share of its height."""


def next_frame(calibration: Calibration, asked: Collection[int], at_any_gain: bool = False) -> int | None:
    """None if no frame would add enough. `asked` are those that have been offered already."""
    registration = calibration.registration
    frames = np.union1d(registration.links.frames, list(registration.keys)).astype(np.int64)
    is_live = ~registration.shots.is_replay(frames)
    is_live |= not is_live.any()
    keys = np.setdiff1d(np.intersect1d(frames[is_live], list(registration.keys)), list(asked))
    gains = [*_new_cameras(calibration, frames, frames[is_live], keys), *_far_views(calibration, frames[is_live], keys)]
    least = 0 if at_any_gain or not calibration.fitted else _MIN_GAIN
    return max((each for each in gains if each[0] >= least), default=(0, None))[1]


def _new_cameras(calibration: Calibration, frames: Ints, live: Ints, keys: Ints) -> Iterator[tuple[float, int]]:
    registration = calibration.registration
    unknown = frames[np.isnan(calibration.placed[frames - 1, PAN])]
    groups = linked_groups(unknown, registration.links)
    shares = np.bincount(groups, np.isin(unknown, live)) / max(len(live), 1)
    for group in np.argsort(-shares):
        own = np.intersect1d(unknown[groups == group], keys)
        if len(own):
            candidates = np.unique(own[spread(len(own), _MOST_CANDIDATES)]).tolist()
            yield float(shares[group]), max(candidates, key=lambda frame: _richness(registration.keys[frame]))
            return


def _far_views(calibration: Calibration, live: Ints, keys: Ints) -> Iterator[tuple[float, int]]:
    placed, places = calibration.placed, np.array([place for _, place in calibration.pitch.landmarks])
    for camera in calibration.fitted:
        shots = calibration.registration.shots
        own = placed[live[np.isin(shots.at(live), shots.at(camera.frames))] - 1]
        own = own[~np.isnan(own[:, PAN])]
        now = from_clicked(own, placed[camera.clicks.frames - 1]).clip(_NEAR, 1)
        for frame in np.intersect1d(keys, camera.frames).tolist():
            gain = np.maximum(now - from_clicked(own, placed[[frame - 1]]).clip(_NEAR, 1), 0).sum() / len(live)
            shown = is_in_picture(project(placed[frame - 1], places), calibration.registration.keys[frame].size)
            if shown.sum() >= MIN_LANDMARKS:
                yield float(gain), frame


def _richness(view: View) -> float:
    """High if it has long lines in many directions, which then have crossings to click."""
    found = cv2.createLineSegmentDetector().detect(view.grey[round(_STAND_SHARE * view.size[1]) :])[0]
    steps = np.empty((0, 2)) if found is None else found[:, 0, 2:] - found[:, 0, :2]
    lengths, turns = np.linalg.norm(steps, axis=1), np.arctan2(steps[:, 1], steps[:, 0]) % np.pi
    totals = np.histogram(turns, _DIRECTIONS, (0, np.pi), weights=lengths * (lengths > _LONG_LINE * view.size[0]))[0]
    return float(np.sqrt(totals).sum())
