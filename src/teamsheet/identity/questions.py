"""Choosing what to ask: the tracklet whose answer is expected to put the most player-time right."""

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.identity.evidence import Belief
from teamsheet.identity.features import TrackletFeatures
from teamsheet.match import Settings

# These were set by hand on the benchmark clips.
SLIP_CHANCE = 0.05
"""How often an annotator gives a wrong answer, which spoils the tracklet that was asked about."""
_RISKY_GAIN_SHARE = 1e-3
"""Questions that risk more than they gain come last, in the order of this share of their gain."""
RUN_SHARE = 0.8
"""The chance that an answer also settles the other tracklets of its run or group."""
_RUN_LEFT_OVER = 0.1
"""The share of a group's gain that is left for a second question about it."""


def choose_questions(
    features: TrackletFeatures, belief: Belief, askable: Bools, count: int, settings: Settings
) -> Ints:
    """The rows to ask about, best first. Spectators come only when nobody else is left."""
    rows = _best_first(features, belief, askable & ~features.spectators, count, settings)
    if len(rows) == count:
        return rows
    spectators = _best_first(features, belief, askable & features.spectators, count - len(rows), settings)
    return np.concatenate([rows, spectators])


def _best_first(features: TrackletFeatures, belief: Belief, askable: Bools, count: int, settings: Settings) -> Ints:
    """Each is chosen as if those before it had been answered."""
    if settings.questions != "gain":
        random = np.random.default_rng(settings.seed)
        worth = features.seconds if settings.questions == "longest" else random.random(len(features))
        return np.flatnonzero(askable)[np.argsort(-worth[askable], kind="stable")[:count]]

    strangers = np.empty((len(features), 0)) if belief.strangers is None else belief.strangers
    runs = np.arange(len(features)) if belief.runs is None else belief.runs
    strange = strangers.sum(axis=1)
    doubt = np.maximum(1 - belief.chances.max(axis=1) - strange, 0) * askable
    groups = runs if belief.groups is None else belief.groups
    in_rest = np.maximum(_settled_in_rest(features, runs, doubt), _settled_in_rest(features, groups, doubt))
    settled = doubt * features.seconds + features.label_strengths * in_rest
    unfound = features.seconds @ strangers
    answerable = np.where(askable, features.legibility, np.nan)
    chosen = []
    for _ in range(min(count, int(askable.sum()))):
        gain = settled + features.label_strengths * (strangers @ unfound)
        row = np.nanargmax(np.maximum(gain - SLIP_CHANCE * features.seconds, _RISKY_GAIN_SHARE * gain) * answerable)
        chosen.append(row)
        answerable[row] = np.nan
        settled[groups == groups[row]] *= _RUN_LEFT_OVER
        unfound *= 1 - strangers[row]
    return np.array(chosen, np.int64)


def _settled_in_rest(features: TrackletFeatures, runs: Ints, doubt: Floats) -> Floats:
    """The seconds that an answer is expected to put right in the rest of its run or group."""
    shared = np.ones(runs.max() + 1)
    np.minimum.at(shared, runs, doubt)
    rest = np.bincount(runs, features.seconds)[runs] - features.seconds
    settled: Floats = RUN_SHARE * shared[runs] * rest
    return settled
