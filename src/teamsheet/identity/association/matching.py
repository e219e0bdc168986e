"""The default association's second stage: who each shot's groups are, across all shots.

A *stranger* is somebody who can be told apart from the others but has no name yet. Strangers are matched too, so that
an unlabelled player's groups are not given to the team-mate who looks most like him.
"""

import numpy as np

from teamsheet.base.arrays import Floats
from teamsheet.identity.association.groups import Groups
from teamsheet.identity.association.known import KnownPeople
from teamsheet.identity.evidence import Train, cosines_without_self

# These were set by hand on the tuning clips of `python -m benchmarks.cuts`.
ROUNDS, TRAINED_ROUNDS = 2, 3
"""How often the groups are matched by their cosines, and then by a classifier that is trained on the round before."""
SWEEPS = 5
"""How often belief propagation runs in each round."""
TRAINED_SCALE = 1.3
"""The classifier's scores are scaled to this many times the size of the cosines, whose place they take."""
FULLY_TRAINED_WEIGHT = 4
"""They take it fully for a person whose groups have this much weight. With fewer examples a cosine is steadier."""
SAME_COSINE = 0.65
"""The usual cosine between a clear group and a person who is well known from other shots."""
SLOPE, EVEN_SHARE, MIN_LOG_ODDS = 10.0, 0.42, -3.0
"""The log odds for each unit of cosine, the share of the expected cosine at which they are 0, and their floor."""
HALF_SUPPORT_WEIGHT = 0.5
"""A person whose other groups have this much weight is half known."""
KIT_SUPPORT, ANY_SUPPORT = 0.2, 0.05
"""A stranger's kit counts once he is known this well. Below the second, a player is hardly matched to any new group."""
NOBODY_ODDS, SPECTATOR_NOBODY_ODDS = 0.05, 10
"""The odds that a group is none of the people."""
UNKNOWN_PLAYER_ODDS = 1.2
"""They rise by this for each player in its kit who is not known yet."""
LONE_STRANGER_ODDS, STRANGER_ODDS = 0.1, 0.7
"""A stranger's odds against a player's: if he has no other group, and if he is well known."""
SPARE_STRANGERS = 24
"""How many strangers there can be beyond the roster."""
SEED_CHANCE, SEED_WEIGHT = 0.5, 0.3
"""A group with at least this chance of being nobody, and at least this weight, can start a stranger."""
SAME_KIT_AFFINITY = 0.25
SPLIT_ODDS, GLIMPSE_SPLIT_ODDS = 0.05, 0.3
"""That the first stage took one person for two who are never on screen together: for a clear group, and a glimpse."""
_MAX_LOG_ODDS, _MAX_CLAIM = 25, 1e4
"""These keep single precision from overflowing or cancelling."""


def match_groups(groups: Groups, known: KnownPeople, train: Train | None) -> Floats:
    """(group, person) chances. The known people come first, and then the strangers."""
    chances = known.seeds
    for _ in range(ROUNDS):
        chances = _match(groups, known, _cosines(groups, chances), chances)
        chances = _with_strangers(groups, chances, known.roster_size + SPARE_STRANGERS)
    for _ in range(TRAINED_ROUNDS):
        cosines = _cosines(groups, chances)
        if train:
            scores = train(chances)
            scores *= TRAINED_SCALE * _size(groups, cosines, chances) / _size(groups, scores, chances)
            cosines += np.minimum(groups.weights @ chances / FULLY_TRAINED_WEIGHT, 1) * (scores - cosines)
        chances = _match(groups, known, cosines, chances)
    return chances


def _cosines(groups: Groups, chances: Floats) -> Floats:
    """(group, person): between each group and the person's other groups."""
    shares = chances.T * groups.weights
    return cosines_without_self(groups.embeddings, shares, shares).T


def _size(groups: Groups, scores: Floats, chances: Floats) -> float:
    """The root of the sum of squares, in which clear groups and well-known people count most."""
    return float(np.sqrt(groups.weights @ scores**2 @ (groups.weights @ chances)) + 1e-9)


def _match(groups: Groups, known: KnownPeople, cosines: Floats, chances: Floats) -> Floats:
    """One round. `chances` are from the round before."""
    count, shares = len(known.classes), chances * groups.weights[:, None]
    others = np.maximum(shares.sum(axis=0) - shares, 0)
    support = others / (others + HALF_SUPPORT_WEIGHT)
    clarity = np.sqrt(support * (groups.weights * groups.company)[:, None])
    log_odds = np.maximum(SLOPE * clarity * (cosines - EVEN_SHARE * SAME_COSINE * clarity), MIN_LOG_ODDS)
    log_odds[:, count:] += groups.kit_log_odds(shares[:, count:]) * np.minimum(support[:, count:] / KIT_SUPPORT, 1)
    log_odds[:, :count] += known.log_odds
    odds = np.exp(np.minimum(log_odds, _MAX_LOG_ODDS))
    odds[:, :count] *= np.minimum(support[:, :count] / ANY_SUPPORT + known.seeds, 1)
    odds[:, count:] *= LONE_STRANGER_ODDS + (STRANGER_ODDS - LONE_STRANGER_ODDS) * support[:, count:]
    # A kit that one person wears at a time is taken to be his alone, once several labels have said so.
    odds[:, count:] *= np.maximum(known.novelty, groups.company)[:, None] ** 2
    nobody = np.where(groups.spectators, SPECTATOR_NOBODY_ODDS, NOBODY_ODDS + UNKNOWN_PLAYER_ODDS * known.unknown)
    return _assign(groups, odds, nobody.astype(np.float32)[:, None])


def _assign(groups: Groups, odds: Floats, nobody: Floats) -> Floats:
    """Belief propagation for a matching in each shot: a person is one group at most, or a few that never meet."""
    offers, split = odds, (SPLIT_ODDS + (GLIMPSE_SPLIT_ODDS - SPLIT_ODDS) * (1 - groups.weights))[:, None]
    for _ in range(SWEEPS):
        totals = offers.sum(axis=1, keepdims=True)
        claims = np.minimum(odds / (nobody + np.maximum(totals - offers, 0)), _MAX_CLAIM)
        meeting = groups.meetings @ claims
        in_shot = np.maximum((groups.by_shot @ claims)[groups.shots] - claims, meeting)
        offers = odds * (split / (1 + meeting) + (1 - split) / (1 + in_shot))
    chances: Floats = offers / (nobody + offers.sum(axis=1, keepdims=True))
    return chances


def _with_strangers(groups: Groups, chances: Floats, most: int) -> Floats:
    """Add people for the groups that nobody explains. Those in one kit start from one shot, so that none is doubled."""
    unexplained = 1 - chances.sum(axis=1)
    worth = unexplained * groups.weights * groups.person_scores
    worth[(unexplained < SEED_CHANCE) | (groups.weights < SEED_WEIGHT) | groups.spectators] = 0
    seeds: list[int] = []
    while worth.any() and chances.shape[1] + len(seeds) < most:
        seed = int(worth.argmax())
        worth[(groups.shots != groups.shots[seed]) & (groups.same_kit(seed) > SAME_KIT_AFFINITY)] = worth[seed] = 0
        seeds.append(seed)
    return np.hstack([chances, np.arange(len(chances))[:, None] == np.array(seeds, np.int64)])
