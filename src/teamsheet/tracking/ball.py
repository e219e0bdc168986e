"""One ball track, from the few candidates that each frame has."""

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.base.boxes import centres
from teamsheet.match import Timeline
from teamsheet.match.computed.ball import Ball

# These were set by hand on soccer-broadcast. Distances are in ball widths, and costs in the units of a score.
MAX_GAP_SECONDS = 0.7
_EVEN_SCORE = 0.2
"""On a smooth path, a candidate with this score is as likely the ball as not."""
_RESTART_COST = 2.0
"""Of taking up the ball again at any place."""
_JITTER, _USUAL_SPEED = 0.5, 40
"""A usual step is the first, plus the second for each second."""
_STEP_COST = 0.15
"""Of a usual step. It grows with the square of the step."""
_DISTANCE_COST = 0.02
"""For each ball width moved."""
_GAP_COST = 1.0
"""For each second between two candidates."""


def track_ball(frames: Ints, candidates: Floats, timeline: Timeline) -> Ball:
    """The best path through the candidates, with its short gaps filled. A candidate is a box and a score."""
    path, is_linked = _best_path(frames, candidates, timeline)
    frames, boxes, scores = frames[path], candidates[path, :4], candidates[path, 4]
    before, new_frames, new_boxes = timeline.interpolate(frames, boxes, np.flatnonzero(is_linked[1:]))
    every = np.concatenate([frames, new_frames])
    order = np.argsort(every)
    return Ball(
        every[order], np.concatenate([boxes, new_boxes])[order], np.r_[scores, scores[before]][order], order < len(path)
    )


def _best_path(frames: Ints, candidates: Floats, timeline: Timeline) -> tuple[Ints, Bools]:
    """By dynamic programming: the chosen candidates, and whether each follows on from the one before."""
    times, shots = timeline.times[frames - 1], timeline.shots[frames - 1]
    stabilised = timeline.to_stabilised(frames, candidates[:, :4])
    middles, widths = centres(stabilised), stabilised[:, 2:].mean(axis=1)
    earliest = np.maximum(np.searchsorted(times, times - MAX_GAP_SECONDS), np.searchsorted(shots, shots))
    latest = np.searchsorted(frames, frames)
    totals, before = candidates[:, 4] - _EVEN_SCORE, np.full(len(frames), -1)
    linked, best, best_total = np.zeros(len(frames), bool), -1, 0.0
    for now in range(len(frames)):
        if now and latest[now] == now:
            top = latest[now - 1] + int(totals[latest[now - 1] : now].argmax())
            best, best_total = (top, totals[top]) if totals[top] > best_total else (best, best_total)
        recent = slice(earliest[now], latest[now])
        seconds = times[now] - times[recent]
        moved = np.linalg.norm(middles[recent] - middles[now], axis=1) / widths[now]
        steps = moved / (_JITTER + _USUAL_SPEED * seconds)
        offers = totals[recent] - _STEP_COST * steps**2 - _DISTANCE_COST * moved - _GAP_COST * seconds
        linked[now] = offers.max(initial=-np.inf) > best_total - _RESTART_COST
        before[now] = earliest[now] + offers.argmax() if linked[now] else best
        totals[now] += offers.max() if linked[now] else best_total - _RESTART_COST

    backwards = [int(totals.argmax())] if totals.max(initial=0) > 0 else []
    while backwards and before[backwards[-1]] >= 0:
        backwards.append(int(before[backwards[-1]]))
    path = np.array(backwards[::-1], np.int64)
    return path, linked[path]
