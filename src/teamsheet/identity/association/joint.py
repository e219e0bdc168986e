"""The default association: every person's path at once, including those of people with no label yet.

Strangers take part so that an unlabelled player keeps his own tracklets, instead of losing them to the
team-mate whom he most resembles. They are also the best questions.
"""

import numpy as np

from teamsheet.identity.association.doubt import add_doubt
from teamsheet.identity.association.paths import path_chances
from teamsheet.identity.cast import Cast
from teamsheet.identity.evidence import Belief, Evidence, Examples, Likeness
from teamsheet.identity.kits import chance_of_roster, within_roster
from teamsheet.match.arrays import Floats, Ints

SPARE_STRANGERS = 24
"""Beyond the roster's size: officials, the bench, an opposing team that is not on the roster."""
ROUNDS = 3
"""Of finding the paths, and then each person's looks from his path."""
_EXPLAINED = 1.5
"""Log odds above which a tracklet resembles somebody enough not to found a stranger."""
_HEAD_SHARE = 0.3
"""How much the classifier's scores count beside the looks of a player's whole path."""
_LABEL_ODDS = (1e4, 10)
"""A person's label and a bulk accept are evidence here, not proof, so that a slip does not spread."""


def associate_jointly(cast: Cast, evidence: Evidence, examples: Examples) -> Belief:
    found, likeness = examples.found, Likeness.of(evidence.features, cast)
    on_roster = chance_of_roster(cast, examples)
    seeds = _find_strangers(cast, evidence, examples, likeness)
    # Once every player is found, somebody in a team's kit is unlikely to be anybody new.
    room = min(1, examples.missing / 2)
    existence = np.r_[np.ones(len(found)), 1.03 - on_roster[seeds] * (1 - room)]
    chances = _follow_everybody(cast, evidence, examples, likeness, seeds, existence)

    players, strangers = chances[: len(found)], chances[len(found) :]
    time = strangers @ cast.seconds
    stranger_on_roster = strangers @ (cast.seconds * on_roster) / np.maximum(time, 1e-9)
    stranger_on_roster *= (1 - 0.97 * strangers[:, examples.others]).prod(axis=1)
    usual = np.sort(chances @ cast.seconds)[::-1][: examples.players].mean() if len(chances) else 1
    limit = within_roster(stranger_on_roster, np.minimum(time / max(usual, 1e-9), 1), examples.missing)
    stranger_on_roster = limit(stranger_on_roster)

    belief = np.zeros((len(cast), examples.players + 1), np.float32)
    belief[:, found] = players.T
    belief[:, -1] = (1 - stranger_on_roster) @ strangers + (1 - chances.sum(axis=0)) * (1 - limit(on_roster))
    return add_doubt(cast, examples, belief, strangers.T * stranger_on_roster)


def _find_strangers(cast: Cast, evidence: Evidence, examples: Examples, likeness: Likeness) -> Ints:
    """One tracklet for each person whom no label explains, the best seen first."""
    tracklets, features = cast.match.tracklets, evidence.features
    explained = evidence.scores[:, :-1].max(axis=1) > _EXPLAINED
    explained[examples.rows[examples.classes < examples.players]] = explained[examples.mixed] = True
    worth = np.where(explained | (cast.views < 1), 0, cast.views * cast.certainty**4)
    seeds: list[int] = []
    while worth.any() and len(seeds) < examples.missing + SPARE_STRANGERS:
        seed = int(worth.argmax())
        apart = (tracklets.first > tracklets.last[seed]) | (tracklets.last < tracklets.first[seed])
        worth[apart & (likeness(features @ features[seed]) > _EXPLAINED)] = worth[seed] = 0
        seeds.append(seed)
    return np.array(seeds, np.int64)


def _follow_everybody(
    cast: Cast, evidence: Evidence, examples: Examples, likeness: Likeness, seeds: Ints, existence: Floats
) -> Floats:
    """(person, tracklet) chances, for the players who have a label and then the strangers."""
    found = examples.found
    is_player = examples.classes < examples.players
    labelled, person = examples.rows[is_player], np.searchsorted(found, examples.classes[is_player])
    # The label of a fleeting tracklet, often a second box on somebody, must not dislodge a long one.
    seconds = cast.seconds[examples.rows]
    label_odds = np.where(examples.by_hand, *_LABEL_ODDS) ** (seconds / (seconds + 1))
    nobody = 0.15 + 0.5 * np.exp(-cast.views / 2)
    weights = cast.weights.copy()
    weights[examples.mixed] = 0

    chances: Floats = np.zeros((len(found) + len(seeds), len(cast)), np.float32)
    chances[person, labelled] = chances[len(found) + np.arange(len(seeds)), seeds] = 1
    odds = np.empty_like(chances)
    for _ in range(ROUNDS):
        chances *= weights
        sums = chances @ evidence.features
        for rows in cast.batches:
            log_odds = _resemblance(sums, chances[:, rows], evidence.features[rows], likeness)
            log_odds[: len(found)] += _HEAD_SHARE * (evidence.scores[rows, found].T - log_odds[: len(found)])
            odds[:, rows] = np.exp(log_odds * (0.5 + weights[rows] / 2))
        odds[:, examples.mixed] = 0
        odds[person, labelled] *= label_odds[is_player]
        odds[: len(found), examples.others] /= label_odds[~is_player]
        chances = path_chances(odds, nobody, existence, cast.continuity, sweeps=3)
    return chances


def _resemblance(sums: Floats, shares: Floats, features: Floats, likeness: Likeness) -> Floats:
    """The log odds that each tracklet is each person, judged by that person's other tracklets.

    `sums` has each person's features summed over all tracklets, by his `shares` of them.
    """
    dots = sums @ features.T
    rest = np.sqrt(np.maximum((sums**2).sum(axis=1, keepdims=True) - 2 * shares * dots + shares**2, 1e-6))
    log_odds: Floats = likeness((dots - shares) / rest) * (rest / (rest + 0.2))
    return log_odds
