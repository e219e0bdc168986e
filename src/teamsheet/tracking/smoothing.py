"""Giving a tracklet a box on every frame: a least-squares fit to its detections and the motion vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded

from teamsheet.base.arrays import Floats, Ints, offsets_of, ranges
from teamsheet.base.boxes import centres
from teamsheet.match import Tracklets
from teamsheet.video import Motion

# These were set by hand on the benchmark clips.
_PLACE_SECONDS, _SIZE_SECONDS = 0.1, 0.4
"""Over this long, the vectors tell the change in a box's place, or size, as well as one detection does."""
_USUAL_JITTER = 0.025
"""The median change in the log of a box's height between two detections. Steadier boxes are smoothed less."""
_NO_SMOOTHING = 1e-6
"""With this weight on the vectors, the fit passes through the detections and uses the vectors only in between."""


@dataclass(frozen=True, eq=False)
class LinkedDetections:
    """Detections, ordered by tracklet and then by frame. Frames are indices within the chunk."""

    tracklets: Ints
    frames: Ints
    boxes: Floats
    spans: Ints
    """Each tracklet's first and last frame, which may lie a little beyond its detections."""


def fit_boxes(found: LinkedDetections, motions: Sequence[Motion], times: Floats, smooth: bool) -> Tracklets:
    first, last = found.spans.T
    boxes, (rows, frames) = found.boxes, ranges(first, last + 1)
    at = offsets_of(last - first + 1)[found.tracklets] + found.frames - first[found.tracklets]
    detected = np.zeros(len(rows), bool)
    detected[at] = True
    # An infinite time from the box before means no tie to it, which separates one tracklet from the next.
    seconds = np.where(np.diff(rows, prepend=-1) == 0, np.diff(times[frames], prepend=0), np.inf)
    jitter = np.median(np.abs(np.diff(np.log(boxes[:, 3])))) if smooth and len(boxes) > 1 else 0
    weights = np.clip((jitter / _USUAL_JITTER) ** 2, _NO_SMOOTHING, 1) / seconds

    zoom = -np.log([[motion.camera[0]] * 2 for motion in motions])[frames]
    sizes = np.exp(_least_squares(at, np.log(boxes[:, 2:]), zoom, _SIZE_SECONDS * weights))
    # Straight lines between the detections say where to read the vectors.
    middles = _least_squares(at, centres(boxes), np.zeros_like(sizes), _NO_SMOOTHING / seconds)
    by_frame = np.split(np.argsort(frames, kind="stable"), np.cumsum(np.bincount(frames))[:-1])
    rough, shifts = np.concatenate([middles - sizes / 2, sizes], axis=1), np.zeros_like(sizes)
    for motion, here in zip(motions, by_frame, strict=False):
        shifts[here] = motion.shifts(rough[here])
    middles = _least_squares(at, centres(boxes), shifts, _PLACE_SECONDS * weights)
    fitted = np.concatenate([middles - sizes / 2, sizes], axis=1).astype(np.float32)
    return Tracklets(np.arange(len(first)), first, last, fitted, detected)


def _least_squares(at: Ints, values: Floats, steps: Floats, step_weights: Floats) -> Floats:
    """The series that passes near `values` at the indices `at`, and moves by about `steps` from each to the next."""
    bands = np.stack([-step_weights, step_weights + np.append(step_weights[1:], 0)])
    bands[1, at] += 1
    pull = steps * step_weights[:, None]
    target = pull - np.roll(pull, -1, axis=0)
    target[at] += values
    series: Floats = solveh_banded(bands, target) if len(steps) > 1 else target
    return series
