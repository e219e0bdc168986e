"""One ball track, from the few candidates that each frame has."""

import numpy as np

from teamsheet.match import Timeline
from teamsheet.match.arrays import Floats, Ints, ranges
from teamsheet.match.ball import Ball
from teamsheet.match.boxes import centres

MAX_GAP_SECONDS = 0.7
_EVEN_SCORE = 0.2
"""On a smooth path, a candidate with this score is as likely the ball as not."""
_NEW_START = 2.0
"""What it costs to find the ball anew, in the units of a score."""
_USUAL_SPEED = 40
"""Ball widths a second."""


def track_ball(frames: Ints, candidates: Floats, timeline: Timeline) -> Ball:
    """The best path through rows of box and score, in order of frame, with its short gaps bridged."""
    times, shots = timeline.times[frames - 1], timeline.shots[frames - 1]
    ground = timeline.to_ground(frames, candidates[:, :4])
    middles, widths = centres(ground), ground[:, 2:].mean(axis=1)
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
        offers = totals[recent] - 0.15 * (moved / (0.5 + _USUAL_SPEED * seconds)) ** 2 - 0.02 * moved - seconds
        linked[now] = offers.max(initial=-np.inf) > best_total - _NEW_START
        before[now] = earliest[now] + offers.argmax() if linked[now] else best
        totals[now] += offers.max() if linked[now] else best_total - _NEW_START

    path = [int(totals.argmax())] if totals.max(initial=0) > 0 else []
    while path and before[path[-1]] >= 0:
        path.append(int(before[path[-1]]))
    kept = np.array(path[::-1], np.int64)
    # Each found frame, and the frames up to the next one if the two are linked.
    following = np.r_[kept[1:], kept[-1:]]
    stops = np.where(linked[following] & (following != kept), frames[following], frames[kept] + 1)
    which, every = ranges(frames[kept], stops)
    share = (every - frames[kept[which]]) / (stops - frames[kept])[which]
    boxes = ground[kept[which]] + share[:, None] * (ground[following[which]] - ground[kept[which]])
    return Ball(every, timeline.from_ground(every, boxes), candidates[kept[which], 4], share == 0)
