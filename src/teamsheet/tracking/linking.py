"""The tracker: it links detections into tracklets, and ends a tracklet wherever the link is in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from teamsheet.base.arrays import Floats, Ints, unit
from teamsheet.base.boxes import centres
from teamsheet.tracking.frame_detections import FrameDetections
from teamsheet.tracking.link_odds import LinkCues, chance_of_person, motion_iou, motion_iou_odds
from teamsheet.video import Motion

# These were set by hand. `python -m benchmarks.fit ablations` shows what each gains.
MAX_UNSEEN_SECONDS = 1.05
"""A tracklet ends after this long without a detection."""
DISPUTED_CHANCE = 0.2
"""A tracklet also ends if it may have gone on with at least this chance, but no link is sure."""
MISS_CHANCE = 0.6
"""The chance that the detector misses somebody again, where it has reason to miss him at all."""
INDEPENDENT_SECONDS = 0.2
"""Misses on frames that are closer together than this have the same cause, so they count as less than one each."""
NEW_COLOUR_WEIGHT = 0.5
"""Of a detection's colours, against 1 for those that its tracklet had."""
MAX_RISKED_SECONDS = 0.07
"""A doubtful link is made after all if the time that it is expected to give to the wrong person is less than this."""
LONG_SECONDS, MIN_BRIEF_SHARE = 1, 0.33
"""That risk is taken only in a shot whose tracklets under the first length hold the second share of its detections."""


@dataclass(frozen=True, eq=False)
class _Active:
    """The tracklets that may still go on, one row each."""

    numbers: Ints
    last_seen: Floats
    priors: Floats
    """The chance that the tracklet is a person's, times that of the misses since it was last seen."""
    boxes: Floats
    """Carried to the present frame by the motion vectors."""
    speeds: Floats
    colours: Floats


def link(
    frames: Sequence[FrameDetections],
    motions: Sequence[Motion],
    times: Floats,
    certainty: float,
    method: str = "vectors",
) -> Ints:
    """Link the detections of one shot. Returns each detection's tracklet number, frame after frame."""
    numbers, count, index, none = [], 0, frames[0].index, np.empty(0)
    doubtful: list[tuple[float, int, int]] = []
    active = _Active(none.astype(np.int64), none, none, np.empty((0, 4)), np.empty((0, 2)), frames[0].colours[:0])
    for found in frames:
        for motion in motions[index + 1 : found.index + 1] if method != "iou" else ():
            carry(active.boxes, motion)
        now, elapsed, index = times[found.index], times[found.index] - times[index], found.index
        speeds = _speeds(found, motions, times) if method == "motion-iou" else np.zeros((len(found.boxes), 2))
        if method == "vectors":
            odds = LinkCues.of(active.boxes, active.colours, now - active.last_seen, found).odds()
        else:
            odds = motion_iou_odds(motion_iou(active.boxes, active.speeds, found.boxes, speeds))
        is_person = chance_of_person(found)
        chances = link_chances(active.priors[:, None] * odds * is_person)
        old, new = np.nonzero(chances > certainty)

        own = np.full(len(found.boxes), -1)
        own[new] = active.numbers[old]
        fresh = np.flatnonzero(own < 0)
        own[fresh] = count + np.arange(len(fresh))
        count += len(fresh)
        numbers.append(own)
        before, after = np.nonzero((chances > 1 / 2) & (chances <= certainty))
        doubtful += zip(chances[before, after].tolist(), active.numbers[before], own[after], strict=True)

        colours = found.colours.copy()
        colours[new] = unit(active.colours[old] + NEW_COLOUR_WEIGHT * found.colours[new])
        missed = (chances.sum(axis=1) < DISPUTED_CHANCE) & (now - active.last_seen < MAX_UNSEEN_SECONDS)
        priors = active.priors * chance_of_miss(elapsed)
        active = _Active(
            numbers=np.concatenate([own, active.numbers[missed]]),
            last_seen=np.concatenate([np.full(len(own), now), active.last_seen[missed]]),
            priors=np.concatenate([is_person, priors[missed]]),
            boxes=np.concatenate([found.boxes, active.boxes[missed]]),
            speeds=np.concatenate([speeds, active.speeds[missed]]),
            colours=np.concatenate([colours, active.colours[missed]]),
        )
    return _join_brief_tracklets(numbers, times[[found.index for found in frames]], doubtful)


def _join_brief_tracklets(numbers: Sequence[Ints], times: Floats, links: list[tuple[float, int, int]]) -> Ints:
    """A wrong link spoils only the shorter of its two tracklets, so a brief one can take more risk.

    `numbers` and `times` are for each detection frame. Each link is a chance, the earlier and the later tracklet.
    """
    every = np.concatenate(numbers)
    long_count = LONG_SECONDS * len(times) / max(float(np.ptp(times)), LONG_SECONDS)
    if np.mean(np.bincount(every)[every] < long_count) < MIN_BRIEF_SHARE:
        return every
    durations = np.diff(times, append=np.inf)
    durations[0] = np.inf  # a tracklet on the first or last frame may go on in another chunk
    seconds = np.bincount(every, np.repeat(durations, list(map(len, numbers))))
    heads = np.arange(len(seconds))
    for chance, before, after in sorted(links, reverse=True):
        head = heads[before]
        if (1 - chance) * min(seconds[head], seconds[after]) < MAX_RISKED_SECONDS:
            seconds[head] += seconds[after]
            heads[heads == after] = head
    joined: Ints = np.unique(heads, return_inverse=True)[1][every]
    return joined


def link_chances(odds: Floats) -> Floats:
    """The chance of each link: the best matching, weighed against all that differ from it by one exchange."""
    rows, columns = linear_sum_assignment(np.log(np.maximum(odds, 1)), maximize=True)
    rows, columns = rows[odds[rows, columns] > 1], columns[odds[rows, columns] > 1]
    held_row, held_column = np.ones(odds.shape[0]), np.ones(odds.shape[1])
    held_row[rows] = held_column[columns] = odds[rows, columns]
    # Taking up a link breaks up to two others, and the two who are left over may pair off.
    left_over = np.ones_like(odds)
    left_over[np.ix_(rows, columns)] += odds[np.ix_(rows, columns)].T
    relative = odds * left_over / held_row[:, None] / held_column
    relative[rows, columns] = 0
    rivals = relative.sum(axis=1)[rows] + relative.sum(axis=0)[columns] + 1 / held_row[rows]
    chances: Floats = relative / (1 + relative)
    chances[rows, columns] = 1 / (1 + rivals)
    return chances


def carry(boxes: Floats, motion: Motion) -> None:
    """Move these boxes on by one frame, in place, and scale them with the camera's zoom."""
    middles = centres(boxes) + motion.shifts(boxes)
    boxes[:, 2:] /= motion.camera[0]
    boxes[:, :2] = middles - boxes[:, 2:] / 2


def chance_of_miss(seconds: float) -> float:
    return float(MISS_CHANCE ** min(seconds / INDEPENDENT_SECONDS, 1))


def _speeds(found: FrameDetections, motions: Sequence[Motion], times: Floats) -> Floats:
    """In body heights a second. A chunk's first frame has no vectors, so it takes the next one's."""
    index = max(found.index, 1)
    speeds: Floats = motions[index].shifts(found.boxes) / found.boxes[:, 3:] / (times[index] - times[index - 1])
    return speeds
