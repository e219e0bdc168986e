"""Choosing what to ask: the tracklet whose answer is expected to put the most player-time right."""

import numpy as np

from teamsheet.identity.cast import Cast
from teamsheet.identity.evidence import Belief
from teamsheet.match import Settings
from teamsheet.match.arrays import Bools, Floats, Ints

_SLIP = 0.05
"""The share of its own length that a question risks: a wrong label spoils its tracklet and displaces another."""


def choose_questions(cast: Cast, belief: Belief, askable: Bools, count: int, settings: Settings) -> Ints:
    """The rows to ask about, best first. Each is chosen as if those before it had been answered."""
    if settings.questions != "gain":
        random = np.random.default_rng(settings.seed)
        worth = cast.seconds if settings.questions == "longest" else random.random(len(cast))
        return np.flatnonzero(askable)[np.argsort(-worth[askable], kind="stable")[:count]]

    strangers = np.empty((len(cast), 0)) if belief.strangers is None else belief.strangers
    runs = np.arange(len(cast)) if belief.runs is None else belief.runs
    strange = strangers.sum(axis=1)
    settled = _time_settled(cast, runs, np.maximum(1 - belief.chances.max(axis=1) - strange, 0) * askable)
    unfound = cast.seconds @ strangers
    answerable = np.where(askable, cast.legibility, np.nan)
    chosen = []
    for _ in range(min(count, int(askable.sum()))):
        gain = settled + strangers @ unfound
        row = np.nanargmax(np.maximum(gain - _SLIP * cast.seconds, 1e-3 * gain) * answerable)
        chosen.append(row)
        answerable[row] = np.nan
        settled[runs == runs[row]] *= 0.1
        unfound *= 1 - strangers[row]
    return np.array(chosen, np.int64)


def _time_settled(cast: Cast, runs: Ints, doubt: Floats) -> Floats:
    """The doubtful time in each tracklet, and in the rest of its run as far as they share the doubt."""
    shared = np.ones(runs.max() + 1)
    np.minimum.at(shared, runs, doubt)
    rest = np.bincount(runs, cast.seconds)[runs] - cast.seconds
    settled: Floats = doubt * cast.seconds + 0.8 * shared[runs] * rest
    return settled
