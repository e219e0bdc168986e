"""Lowering the joint association's chances, which are too high wherever its features mislead it.

A *run* is a chain of tracklets that follow each other so closely that they are all right or all wrong. A run that
has no label keeps some doubt, and more if it looks unlike the player's other tracklets in its shot.
"""

import numpy as np
from scipy import sparse

from teamsheet.base.arrays import Floats, Ints, unit
from teamsheet.identity.association.groups import Groups
from teamsheet.identity.evidence import Belief, Examples

# These were set by hand, so that the stop estimate fits the benchmark clips.
RUN_LINK_ODDS = 100
"""A link with higher odds joins two tracklets of one player into a run."""
DOUBT = 0.02
"""The share of its chance that a run without a label loses."""
DOUBT_IF_UNLIKE, ALIKE_COSINE = 0.4, 0.8
"""It loses up to the first as well, as its cosine with the rest of its group falls from the second to 0."""
CONTRADICTED_CHANCE, CONTRADICTED_SECONDS = 0.2, 1
"""A label is listed for review if its chance is below the first, and its tracklet lasts at least the second."""


def add_doubt(groups: Groups, examples: Examples, chances: Floats, strangers: Floats) -> Belief:
    features, best, own = groups.features, chances.argmax(axis=1), groups.of_tracklets
    players = np.where((chances.max(axis=1) > 1 / 2) & (best < examples.players), best, -1)
    runs = features.continuity.runs(players, RUN_LINK_ODDS)
    doubt = DOUBT + DOUBT_IF_UNLIKE * _unlikeness(groups, runs)
    doubt[runs[examples.rows[examples.by_hand]]] = 0

    is_unlikely = chances[examples.rows, examples.classes] < CONTRADICTED_CHANCE
    contradicted = examples.rows[is_unlikely & (features.seconds[examples.rows] >= CONTRADICTED_SECONDS)]
    chances[:, :-1] *= 1 - doubt[runs, None]
    return Belief(chances, strangers, runs, contradicted, own)


def _unlikeness(groups: Groups, runs: Ints) -> Floats:
    """For each run, from 0 to 1: how unlike the rest of its group it looks. It is 0 for a whole group, or a glimpse."""
    weights, rows, embeddings = groups.features.weights, np.arange(len(runs)), groups.tracklet_embeddings
    in_run, in_group = (
        sparse.csr_array((weights, (owners, rows))) @ embeddings for owners in (runs, groups.of_tracklets)
    )
    own = groups.of_tracklets[np.unique(runs, return_index=True)[1]]
    rest = in_group[own] - in_run
    lengths = np.linalg.norm(rest, axis=1)
    cosines = (unit(in_run) * rest).sum(axis=1) / np.maximum(lengths, 1e-6)
    trust = np.minimum(np.bincount(runs, weights), 1) * np.minimum(lengths, 1) * groups.company[own]
    unlike: Floats = np.clip(1 - cosines / ALIKE_COSINE, 0, 1) * trust
    return unlike
