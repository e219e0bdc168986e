"""Tempering the joint association, which is sure of itself even where its features are wrong.

A run of tracklets that follow each other closely stands or falls together. Until one of them has a label the
run keeps some doubt, and more if its colours are unlike those of the player's labelled tracklets.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from teamsheet.identity.cast import Cast
from teamsheet.identity.evidence import Belief, Examples
from teamsheet.match.arrays import Floats, Ints, unit

_CLOSE_LINK_ODDS = 100
_DOUBT = 0.05
_DOUBT_IF_UNLIKE = 0.3
_LIKE_ENOUGH = 0.6


def add_doubt(cast: Cast, examples: Examples, chances: Floats, strangers: Floats) -> Belief:
    best = chances.argmax(axis=1)
    runs = _runs(cast, np.where((chances.max(axis=1) > 0.5) & (best < examples.players), best, -1))
    rows, classes = examples.lessons
    labelled_looks = unit(np.eye(examples.players + 1)[classes].T @ (cast.looks[rows] * cast.weights[rows, None]))
    alike = (cast.looks @ labelled_looks.T.astype(np.float32))[np.arange(len(cast)), best]
    # A glimpse is noisy, so less likeness is expected of it, and its lack proves less.
    weight = np.bincount(runs, cast.weights)
    alike = np.bincount(runs, alike * cast.weights) / np.bincount(runs, cast.weights**1.5)
    doubt = _DOUBT + _DOUBT_IF_UNLIKE * np.clip(1 - alike / _LIKE_ENOUGH, 0, 1) * np.minimum(weight, 1)
    doubt *= 1 if examples.missing else 0.5
    doubt[runs[examples.rows[examples.by_hand]]] = 0

    contradicted = (chances[examples.rows, examples.classes] < 0.2) & (cast.seconds[examples.rows] >= 1)
    chances[:, :-1] *= 1 - doubt[runs, None]
    return Belief(chances, strangers, runs, examples.rows[contradicted])


def _runs(cast: Cast, players: Ints) -> Ints:
    links = cast.continuity
    held = (links.odds > _CLOSE_LINK_ODDS) & (players[links.before] == players[links.after])
    held &= players[links.before] >= 0
    graph = sparse.coo_array((held[held], (links.before[held], links.after[held])), shape=(len(cast),) * 2)
    runs: Ints = connected_components(graph, directed=False)[1]
    return runs
