"""Lowering the joint association's chances, which are too high wherever its features mislead it.

A *run* is a chain of tracklets that follow each other so closely that they are all right or all wrong. A run that
has no label keeps some doubt, and more if its colours are unlike those of the player's labelled tracklets.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from teamsheet.base.arrays import Floats, Ints, unit
from teamsheet.identity.evidence import Belief, Examples
from teamsheet.identity.features import TrackletFeatures

# These were set by hand, so that the stop estimate fits the benchmark clips.
RUN_LINK_ODDS = 100
"""A link with higher odds joins two tracklets of one player into a run."""
DOUBT = 0.05
"""The share of its chance that a run without a label loses."""
DOUBT_IF_UNLIKE, ALIKE_COSINE = 0.3, 0.6
"""It loses up to the first as well, as its cosine with the player's labelled tracklets falls from the second to 0."""
CONTRADICTED_CHANCE, CONTRADICTED_SECONDS = 0.2, 1
"""A label is listed for review if its chance is below the first, and its tracklet lasts at least the second."""


def add_doubt(features: TrackletFeatures, examples: Examples, chances: Floats, strangers: Floats) -> Belief:
    best, weights = chances.argmax(axis=1), features.weights
    runs = _runs(features, np.where((chances.max(axis=1) > 1 / 2) & (best < examples.players), best, -1))
    rows, classes = examples.training_set
    class_means = unit(np.eye(examples.players + 1)[classes].T @ (features.means[rows] * weights[rows, None]))
    cosines = (features.means @ class_means.T.astype(np.float32))[np.arange(len(features)), best]
    run_cosines = np.bincount(runs, cosines * weights) / np.bincount(runs, weights)
    unlike = np.clip(1 - run_cosines / ALIKE_COSINE, 0, 1) * np.minimum(np.bincount(runs, weights), 1)
    doubt = DOUBT + DOUBT_IF_UNLIKE * unlike
    doubt[runs[examples.rows[examples.by_hand]]] = 0

    is_unlikely = chances[examples.rows, examples.classes] < CONTRADICTED_CHANCE
    contradicted = examples.rows[is_unlikely & (features.seconds[examples.rows] >= CONTRADICTED_SECONDS)]
    chances[:, :-1] *= 1 - doubt[runs, None]
    return Belief(chances, strangers, runs, contradicted)


def _runs(features: TrackletFeatures, players: Ints) -> Ints:
    """Each tracklet's run. `players` has each one's player, or -1."""
    links = features.continuity
    held = (links.odds > RUN_LINK_ODDS) & (players[links.before] == players[links.after]) & (players[links.before] >= 0)
    graph = sparse.coo_array((held[held], (links.before[held], links.after[held])), shape=(len(features),) * 2)
    runs: Ints = connected_components(graph, directed=False)[1]
    return runs
