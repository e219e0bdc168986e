"""Giving a tracklet a box on every frame: carried by the motion vectors, and steadier than its detections."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solveh_banded

from teamsheet.match import Tracklets
from teamsheet.match.arrays import Floats, Ints, offsets_of, ranges
from teamsheet.match.boxes import centres
from teamsheet.video import Motion

# Over how many seconds the vectors are as good a witness as one detection.
_PLACE_SECONDS = 0.1
_SIZE_SECONDS = 0.4
_USUAL_JITTER = 0.025
"""Of a box's height from one detection to the next. Steadier boxes are smoothed less, and exact ones not at all."""


def trace(
    owners: Ints, indices: Ints, boxes: Floats, spans: Ints, motions: Sequence[Motion], times: Floats, smooth: bool
) -> Tracklets:
    """Trace tracklets from their detections, given by tracklet (`owners`) and then by frame (`indices`).

    `spans` has each tracklet's first and last frame, which may reach a little beyond its detections.
    """
    first, last = spans.T
    rows, frames = ranges(first, last + 1)
    at = offsets_of(last - first + 1)[owners] + indices - first[owners]
    detected = np.zeros(len(rows), bool)
    detected[at] = True
    # A box is tied to the one before it, unless that is another tracklet's.
    seconds = np.where(np.diff(rows, prepend=-1) == 0, np.diff(times[frames], prepend=0), np.inf)
    jitter = np.median(np.abs(np.diff(np.log(boxes[:, 3])))) if smooth and len(boxes) > 1 else 0
    tie = np.clip((jitter / _USUAL_JITTER) ** 2, 1e-6, 1) / seconds

    zoom = -np.log([[motion.camera[0]] * 2 for motion in motions])[frames]
    sizes = np.exp(_fit(at, np.log(boxes[:, 2:]), zoom, _SIZE_SECONDS * tie))
    middles = _fit(at, centres(boxes), np.zeros_like(sizes), 1e-6 / seconds)
    by_frame = np.split(np.argsort(frames, kind="stable"), np.cumsum(np.bincount(frames))[:-1])
    rough, shifts = np.concatenate([middles - sizes / 2, sizes], axis=1), np.zeros_like(sizes)
    for motion, here in zip(motions, by_frame, strict=False):
        shifts[here] = motion.shifts(rough[here])
    middles = _fit(at, centres(boxes), shifts, _PLACE_SECONDS * tie)
    traced = np.concatenate([middles - sizes / 2, sizes], axis=1).astype(np.float32)
    return Tracklets(np.arange(len(spans)), first, last, traced, detected)


def _fit(at: Ints, values: Floats, steps: Floats, ties: Floats) -> Floats:
    """The least-squares series that passes near `values` at `at`, and moves by about `steps`."""
    bands = np.stack([-ties, ties + np.append(ties[1:], 0)])
    bands[1, at] += 1
    pull = steps * ties[:, None]
    target = pull - np.roll(pull, -1, axis=0)
    target[at] += values
    series: Floats = solveh_banded(bands, target) if len(steps) > 1 else target
    return series
