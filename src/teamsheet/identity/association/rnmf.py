"""The paper's association by restricted non-negative matrix factorisation (section 3.4.2)."""

import numpy as np
from scipy.special import softmax

from teamsheet.base.arrays import Floats
from teamsheet.base.boxes import iou
from teamsheet.base.errors import TeamsheetError
from teamsheet.identity.evidence import Belief, Evidence, Examples
from teamsheet.identity.features import TrackletFeatures

APPEARANCE_ETA = 0.35
LOCALISATION_ETA = 0.43
TAU_SECONDS = 0.5
"""These three are the paper's. It does not give the next three."""
ITERATIONS = 100
RESTRICTION = 1
_NOBODY_SCORE = -30
"""Far below any real score. It only keeps the softmax defined for a tracklet that can be nobody."""
MAX_TRACKLETS = 12_000
"""The similarity matrix is dense."""


def similarity(embeddings: Floats, starts: Floats, ends: Floats, first_boxes: Floats, last_boxes: Floats) -> Floats:
    """S(u, v) = clip(appearance) + clip(localisation): the paper's equations 1 and 2."""
    appearance = np.clip(1 - (1 - embeddings @ embeddings.T) / APPEARANCE_ETA, 0, 1)
    u, v = np.nonzero((starts > ends[:, None]) & (starts <= ends[:, None] + TAU_SECONDS))
    localisation = np.clip((1 + LOCALISATION_ETA) * iou(last_boxes[u], first_boxes[v]) - LOCALISATION_ETA, 0, 1)
    appearance[u, v] += localisation
    appearance[v, u] += localisation
    return appearance


def update(similar: Floats, shares: Floats, restriction: float) -> Floats:
    """One multiplicative step on |S - A A'|^2 + restriction * |A 1 - 1|^2, after Ding et al. (2008)."""
    gain = 2 * similar @ shares + restriction
    cost = 2 * shares @ (shares.T @ shares) + restriction * shares.sum(axis=1, keepdims=True)
    stepped: Floats = shares * np.sqrt(gain / np.maximum(cost, 1e-12))
    return stepped


def associate_by_rnmf(features: TrackletFeatures, evidence: Evidence, examples: Examples) -> Belief:
    """The factorisation starts from the classifier's scores and labelled rows stay fixed, so columns have names."""
    if len(features) > MAX_TRACKLETS:
        raise TeamsheetError(f"rnmf takes up to {MAX_TRACKLETS} tracklets; this match has {len(features)}. Use joint.")
    tracklets, times = features.match.tracklets, features.match.timeline.times
    similar = similarity(
        evidence.embeddings,
        times[tracklets.first - 1],
        times[tracklets.last - 1],
        tracklets.boxes[tracklets.offsets[:-1]],
        tracklets.boxes[tracklets.offsets[1:] - 1],
    )
    shares = softmax(np.pad(evidence.scores, ((0, 0), (0, 1)), constant_values=_NOBODY_SCORE), axis=1)[:, :-1]
    shares[examples.mixed] = 0
    for _ in range(ITERATIONS):
        shares[examples.rows] = np.eye(examples.players + 1)[examples.classes]
        shares = update(similar, shares, RESTRICTION)
    return Belief(shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-12))
