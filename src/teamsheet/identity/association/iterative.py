"""The paper's iterative association (section 3.4.1): the highest score first, unless he is taken then."""

import numpy as np
from scipy.special import softmax

from teamsheet.identity.evidence import Belief, Evidence, Examples
from teamsheet.identity.features import TrackletFeatures


def associate_iteratively(features: TrackletFeatures, evidence: Evidence, examples: Examples) -> Belief:
    tracklets = features.match.tracklets
    scores = softmax(np.pad(evidence.scores, ((0, 0), (0, 1))), axis=1)[:, :-1]  # beside "just anybody"
    chances = np.zeros_like(scores)
    taken = np.zeros((examples.players + 1, tracklets.last.max() + 1), bool)
    open_rows = np.ones(len(features), bool)
    open_rows[examples.mixed] = False

    def give(row: int, person: int, chance: float) -> None:
        chances[row, person], open_rows[row] = chance, False
        if person < examples.players:  # any number of others can be on screen
            taken[person, tracklets.first[row] : tracklets.last[row] + 1] = True

    for row, person in zip(examples.rows, examples.classes, strict=True):
        give(row, person, 1)
    best_first = np.argsort(-scores, axis=None, kind="stable")[: np.count_nonzero(scores)]
    for row, person in zip(*(at.tolist() for at in np.unravel_index(best_first, scores.shape)), strict=True):
        if open_rows[row] and not taken[person, tracklets.first[row] : tracklets.last[row] + 1].any():
            give(row, person, scores[row, person])
    return Belief(chances)
