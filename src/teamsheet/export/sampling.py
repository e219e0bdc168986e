"""Choosing a data set's frames: thinning them out, and keeping some apart for validation."""

from typing import Literal

import numpy as np

from teamsheet.base.arrays import Bools, Ints
from teamsheet.base.errors import TeamsheetError
from teamsheet.match import Match

SplitBy = Literal["shot", "time"]
# These were set by hand.
GAP_SECONDS, _MOST_GAP_SHARE = 2.0, 0.1
"""Where a shot is divided, this much is left out between the two sides, but at most this share of the frames."""
_SHARE_FACTOR = 1.5
"""Whole shots are used if they come to within this factor of the wanted share."""


def thin_out(match: Match, frames: Ints, every: int | None, corrected: Ints) -> Ints:
    """From each `every` frames, the one with the best boxes. With None, all that were searched or corrected."""
    tracklets = match.tracklets
    at = np.flatnonzero(tracklets.detected)
    rows = tracklets.rows_of(at)
    worth = np.bincount(at - tracklets.offsets[rows] + tracklets.first[rows], minlength=match.manifest.frames + 1)
    worth[corrected] += 1
    if every is None:
        return np.intersect1d(frames, np.flatnonzero(worth))
    windows = np.arange(len(frames)) // every
    best_first = np.lexsort((-worth[frames], windows))
    best: Ints = frames[best_first[np.unique(windows[best_first], return_index=True)[1]]]
    return best


def split_frames(match: Match, frames: Ints, share: float, by: SplitBy) -> dict[str, Ints]:
    """Whole shots from all over the match, or else its last part. Neighbouring frames never end up on both sides."""
    shots, times = match.shots.at(frames), match.timeline.times[frames - 1]
    is_held_out = _whole_shots(shots, share) if by == "shot" else np.zeros(len(frames), bool)
    is_near = np.zeros(len(frames), bool)
    if not share / _SHARE_FACTOR <= is_held_out.mean() <= share * _SHARE_FACTOR:
        start = min(round((1 - share) * len(frames)), len(frames) - 1)
        gap = min(GAP_SECONDS, _MOST_GAP_SHARE * (times[-1] - times[0]))
        is_held_out, is_near = np.arange(len(frames)) >= start, (shots == shots[start]) & (times > times[start] - gap)
    if not (train := frames[~is_held_out & ~is_near]).size:
        raise TeamsheetError(
            f"{len(frames)} frames are too few to keep some for validation. Export more, or give --val 0."
        )
    return {"train": train, "val": frames[is_held_out]}


def _whole_shots(shots: Ints, share: float) -> Bools:
    """Each shot is held out if that brings the share so far nearer to the wanted one."""
    chosen, held, seen = [], 0, 0
    for shot, count in zip(*np.unique(shots, return_counts=True), strict=True):
        seen += count
        if abs(held + count - share * seen) < abs(held - share * seen):
            chosen.append(shot)
            held += count
    return np.isin(shots, chosen)
