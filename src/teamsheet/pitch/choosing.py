"""Choosing the frame on which landmarks would add most."""

from collections.abc import Collection, Iterator

import cv2
import numpy as np

from teamsheet.base.arrays import Ints, Picture, spread, unit
from teamsheet.match.computed.cameras import LOG_FOCAL, PAN, PARAMETERS, is_in_picture, project
from teamsheet.pitch.aiming import spread_along
from teamsheet.pitch.calibrator import Calibration
from teamsheet.pitch.fitting import from_clicked
from teamsheet.pitch.reading import ViewReader
from teamsheet.pitch.registration import Links
from teamsheet.pitch.resection import MIN_LANDMARKS

# These were set by hand.
_MIN_GAIN = 0.1
"""The gain of another camera is its share of the live wide shots. That of a known camera's frame is how much nearer it
brings the views to a clicked one, on average, in lengths of the picture."""
_NEAR = 0.2
"""Views that are this near to a clicked one gain nothing."""
_MOST_CANDIDATES, _LOOKED_AT = 100, 16
"""How many frames are compared, of a camera that is known and of one that is not."""
_USUAL_FOCAL = 1.5
"""In lengths of the picture."""
_END_QUANTILES, _INNER_SHARE = (0.1, 0.9), 0.3
"""The ends of a camera's pan, and the share of its frames that are too near to the middle."""
_LONG_LINE, _GAP, _MIN_ANGLE = 0.04, 0.015, np.radians(25)
"""Two lines meet if they are longer than the first share of the picture's width, within the second, at this angle."""
_STAND_SHARE = 0.15
"""The top of the picture is left out, since it is usually the stand."""


def next_frame(
    calibration: Calibration, reader: ViewReader, asked: Collection[int], at_any_gain: bool = False
) -> int | None:
    """None if no frame would add enough. `asked` are those that have been offered already."""
    registration = calibration.registration
    is_live = ~registration.shots.is_replay(frames := registration.frames)
    live = frames[is_live] if is_live.any() else frames
    free = np.setdiff1d(live, [*asked, *registration.shots.first, *registration.shots.last])
    least = 0 if at_any_gain or not calibration.fitted else _MIN_GAIN
    gain, frame = max(_far_views(calibration, live, free), default=(-1, None))
    share, unknown = _unknown_camera(calibration, live, free, asked)
    if share < max(gain, least):
        return frame if gain >= least else None
    candidates = _towards_the_ends(unknown, registration.links.within(unknown), free, asked)
    return max(reader.greys(candidates), key=lambda each: _richness(each[1]))[0]


def _unknown_camera(calibration: Calibration, live: Ints, free: Ints, asked: Collection[int]) -> tuple[float, Ints]:
    """The gain and the frames of the largest that has no metres. One that was asked about in vain gives way."""
    frames, links = calibration.registration.frames, calibration.registration.links
    unknown = frames[np.isnan(calibration.placed[frames - 1, PAN])]
    groups = links.groups(unknown)
    shares = np.bincount(groups, np.isin(unknown, live)) / max(len(live), 1)
    shares = shares / (1 + np.bincount(groups, np.isin(unknown, list(asked))))
    best = max(np.unique(groups[np.isin(unknown, free)]), key=lambda group: shares[group], default=None)
    return (-np.inf, unknown) if best is None else (float(shares[best]), unknown[groups == best])


def _towards_the_ends(frames: Ints, links: Links, free: Ints, asked: Collection[int]) -> Ints:
    """Some frames far from the middle of the pan, and from those asked. Most landmarks are at a pitch's ends."""
    cameras = np.full((len(frames), PARAMETERS), np.nan)
    cameras[0], cameras[0, LOG_FOCAL] = 0, np.log(_USUAL_FOCAL)
    pans, is_free = spread_along(cameras, frames, links)[:, PAN], np.isin(frames, free)
    middle = np.mean(np.quantile(pans, _END_QUANTILES))
    apart = np.abs(pans[is_free, None] - np.append(middle, pans[np.isin(frames, list(asked))])).min(axis=1)
    outer: Ints = frames[is_free][apart >= np.quantile(apart, _INNER_SHARE)]
    return outer[spread(len(outer), min(len(outer), _LOOKED_AT))]


def _richness(grey: Picture) -> tuple[float, float]:
    """How widely its long lines meet, since that is where landmarks are; and else how much line there is."""
    found = cv2.createLineSegmentDetector().detect(grey[round(_STAND_SHARE * len(grey)) :])[0]
    ends = np.empty((0, 2, 2)) if found is None else found.reshape(-1, 2, 2) / grey.shape[1]
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    ends, lengths = ends[lengths > _LONG_LINE], lengths[lengths > _LONG_LINE]
    directions, offsets = unit(ends[:, 1] - ends[:, 0]), ends[:, None] - ends[None, :, :1]
    along = np.einsum("abed,bd->abe", offsets, directions).clip(0, lengths[:, None])
    gaps = np.linalg.norm(offsets - along[..., None] * directions[:, None], axis=-1)
    is_turned = np.abs(directions @ directions.T) < np.cos(_MIN_ANGLE)
    meetings = np.unique((ends[((gaps < _GAP) & is_turned[..., None]).any(axis=1)] / _GAP).round(), axis=0)
    area = cv2.contourArea(cv2.convexHull(meetings.astype(np.float32))) if len(meetings) else 0
    return len(meetings) * area, float(lengths.sum())


def _far_views(calibration: Calibration, live: Ints, free: Ints) -> Iterator[tuple[float, int]]:
    placed, registration = calibration.placed, calibration.registration
    places, shots = np.array([place for _, place in calibration.pitch.landmarks]), registration.shots
    for camera in calibration.fitted:
        own = live[np.isin(shots.at(live), shots.at(camera.frames)) & ~np.isnan(placed[live - 1, PAN])]
        known, size = np.unique(camera.clicks.frames), registration.keys[camera.frames[0]].size
        if len(known) > 1:  # with one frame, the fit may have settled on the wrong lines
            known = np.union1d(known, camera.frames[camera.is_confirmed])
        now, candidates = from_clicked(placed[own - 1], placed[known - 1]).clip(_NEAR, 1), np.intersect1d(own, free)
        for frame in candidates[spread(len(candidates), min(len(candidates), _MOST_CANDIDATES))].tolist():
            shown = places[is_in_picture(project(placed[frame - 1], places), size)]
            if len(shown) >= MIN_LANDMARKS and np.linalg.matrix_rank(shown - shown[0]) == 2:
                then = from_clicked(placed[own - 1], placed[[frame - 1]]).clip(_NEAR, 1)
                yield float(np.maximum(now - then, 0).sum() / len(live)), frame
