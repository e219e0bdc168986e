"""Linking detections into tracklets, and cutting wherever identity is in doubt."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from teamsheet.match.arrays import Floats, Ints, unit
from teamsheet.match.boxes import areas, centres, intersection, iou
from teamsheet.preprocess.watching import Look
from teamsheet.video import Motion

MAX_UNSEEN_SECONDS = 0.65
ALIGNMENT_SPEED = 3.0
"""Body heights a second."""
_DISPUTED = 0.3
"""A tracklet that may have gone on with at least this chance, but not surely, ends."""
_MISSED = (0.8, 0.15)
"""The chance of going undetected for a fifth of a second, when hidden and when in the open."""


def link(
    looks: Sequence[Look], motions: Sequence[Motion], times: Floats, certainty: float, method: str = "vectors"
) -> Ints:
    """Number the tracklets of one shot. Returns the number of each detection, look after look."""
    numbers, count, index = [], 0, looks[0].index
    # The tracklets that may go on: number, time last seen, box as carried to here, colours, and prior odds.
    number, seen, prior = np.empty(0, np.int64), np.empty(0), np.empty(0)
    carried, colours = np.empty((0, 4)), looks[0].colours[:0]
    speeds = np.empty((0, 2))
    for look in looks:
        for motion in motions[index + 1 : look.index + 1] if method != "iou" else ():
            carried[:, :2] += motion.shifts(carried)
        now, elapsed, index = times[look.index], times[look.index] - times[index], look.index
        speed = _speeds(look, motions, times) if method == "motion-iou" else np.zeros((len(look.boxes), 2))
        if method == "vectors":
            odds = _odds(carried, colours, now - seen, look)
        else:
            odds = 1e4 * motion_iou(carried, speeds, look.boxes, speed) ** 4 * look.scores**4
        chance = _chances(prior[:, None] * odds)
        old, new = np.nonzero(chance > certainty)

        found = np.full(len(look.boxes), -1)
        found[new] = number[old]
        fresh = np.flatnonzero(found < 0)
        found[fresh] = count + np.arange(len(fresh))
        count += len(fresh)
        numbers.append(found)

        blended = look.colours.copy()
        blended[new] = unit(colours[old] + 0.5 * look.colours[new])
        waiting = (chance.sum(axis=1) < _DISPUTED) & (now - seen < MAX_UNSEEN_SECONDS)
        covered = intersection(carried[:, None], look.boxes).max(axis=1, initial=0) / areas(carried)
        prior = prior * np.where(covered > 0.4, *_MISSED) ** min(elapsed / 0.2, 1)
        number = np.concatenate([found, number[waiting]])
        seen = np.concatenate([np.full(len(found), now), seen[waiting]])
        prior = np.concatenate([look.scores**4, prior[waiting]])
        carried = np.concatenate([look.boxes, carried[waiting]])
        speeds = np.concatenate([speed, speeds[waiting]])
        colours = np.concatenate([blended, colours[waiting]])
    return np.concatenate(numbers)


def motion_iou(boxes: Floats, speeds: Floats, other_boxes: Floats, other_speeds: Floats) -> Floats:
    """MV-Soccer's IoU times its motion alignment factor, which it leaves undefined.

    Ours is a Gaussian of the difference in speed: unlike a cosine, it means something for people who stand still.
    """
    alignment = np.exp(-0.5 * ((speeds[:, None] - other_speeds) ** 2).sum(axis=-1) / ALIGNMENT_SPEED**2)
    weighted: Floats = iou(boxes[:, None], other_boxes) * alignment
    return weighted


def _speeds(look: Look, motions: Sequence[Motion], times: Floats) -> Floats:
    """In body heights a second. A chunk's first frame has no vectors, so it takes the next one's."""
    index = max(look.index, 1)
    speeds: Floats = motions[index].shifts(look.boxes) / look.boxes[:, 3:] / (times[index] - times[index - 1])
    return speeds


def _odds(carried: Floats, colours: Floats, seconds: Floats, look: Look) -> Floats:
    """How much likelier each detection is to continue each tracklet than to be somebody new."""
    heights = (carried[:, None, 3] + look.boxes[:, 3]) / 2
    miss = np.linalg.norm(centres(carried)[:, None] - centres(look.boxes), axis=-1) / heights
    spread = np.hypot(0.055, 0.15 * seconds)[:, None]  # the detector's jitter, and the vectors' drift
    place = 17 / spread**2 / (1 + (miss / spread) ** 2 / 3) ** 2.5 * (miss < 0.5 + 4 * seconds[:, None])
    size = 1 / (1 + (np.log(look.boxes[:, 3] / carried[:, None, 3]) / 0.12) ** 2 / 3) ** 2
    colour = np.exp(-15 * np.maximum(0.86 - colours @ look.colours.T, 0))
    odds: Floats = place * size * colour * look.scores**4
    return odds


def _chances(odds: Floats) -> Floats:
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
