"""Linking detections into tracklets, and cutting wherever identity is in doubt."""

from collections.abc import Sequence

import numpy as np

from teamsheet.match.arrays import Floats, Ints, unit
from teamsheet.match.boxes import areas, centres, intersection
from teamsheet.preprocess.watching import Look
from teamsheet.video import Motion

MAX_UNSEEN_SECONDS = 0.65
P=dict(s0=.055,s1=.15,birth=3.5,miss=.15,col=15.,c0=.1,fl=.12,sz=.12,occ=.8,close=.3,nu=3.)


def link(looks: Sequence[Look], motions: Sequence[Motion], times: Floats, certainty: float) -> Ints:
    """Number the tracklets of one shot. Returns the number of each detection, look after look."""
    numbers, count = [], 0
    # The tracklets that may go on: each one's number, box as carried to here, colours and last look.
    number, seen = np.empty(0, np.int64), np.empty(0, np.int64)
    carried, colours = np.empty((0, 4)), looks[0].colours[:0]
    allowance = np.empty(0)
    for now, look in enumerate(looks):
        for index in range(looks[now - 1].index + 1, look.index + 1) if now else ():
            carried[:, :2] += motions[index].shifts(carried)
        seconds = times[look.index] - times[[looks[n].index for n in seen]]
        chance = _chances(allowance[:, None] * _odds(carried, colours, seconds, look))
        old, new = np.nonzero(chance > certainty)

        found = np.full(len(look.boxes), -1)
        found[new] = number[old]
        fresh = np.flatnonzero(found < 0)
        found[fresh] = count + np.arange(len(fresh))
        count += len(fresh)
        numbers.append(found)

        blended = look.colours.copy()
        blended[new] = unit(colours[old] + 0.5 * look.colours[new])
        waiting = (chance.sum(axis=1) < P['close']) & (seconds < MAX_UNSEEN_SECONDS)
        covered = (intersection(carried[:, None], look.boxes) / areas(carried)[:, None]).max(axis=1, initial=0)
        missed = np.where(covered > 0.4, P['occ'], P['miss']) ** np.minimum((times[look.index]-times[looks[max(now-1,0)].index]) / 0.2,1)
        number = np.concatenate([found, number[waiting]])
        seen = np.concatenate([np.full(len(found), now), seen[waiting]])
        carried = np.concatenate([look.boxes, carried[waiting]])
        colours = np.concatenate([blended, colours[waiting]])
        allowance = np.concatenate([np.minimum(look.scores,1)**4, (allowance * missed)[waiting]])
    return np.concatenate(numbers)


def _odds(carried: Floats, colours: Floats, seconds: Floats, look: Look) -> Floats:
    """How much likelier each detection is to continue each tracklet than to be somebody new."""
    heights = (carried[:, None, 3] + look.boxes[:, 3]) / 2
    miss = np.linalg.norm(centres(carried)[:, None] - centres(look.boxes), axis=-1) / heights
    spread = np.hypot(P['s0'], P['s1'] * seconds)[:, None]
    growth = np.log(look.boxes[:, 3] / carried[:, None, 3])
    log_odds = (
        P['birth'] - 2 * np.log(spread)
        - (P['nu']+2)/2 * np.log1p((miss / spread) ** 2 / P['nu'])
        - 2 * np.log1p((growth / P['sz']) ** 2 / 3)
        + -P['col'] * np.maximum(1 - colours @ look.colours.T-P['fl'], 0) - .65
    )
    odds: Floats = np.exp(log_odds) * (miss < 0.5 + 4 * seconds[:, None]) * look.scores**4
    return odds


def _chances(odds: Floats) -> Floats:
    """Each pair's share of all one-to-one matchings, by belief propagation (Williams and Lau, 2014)."""
    free = np.ones_like(odds)
    for _ in range(30):
        offers = odds * free
        bids = odds / (1 + offers.sum(axis=1, keepdims=True) - offers)
        free = 1 / (1 + bids.sum(axis=0) - bids)
    offers = odds * free
    chances: Floats = offers / (1 + offers.sum(axis=1, keepdims=True))
    return chances
