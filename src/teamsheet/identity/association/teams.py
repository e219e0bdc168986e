"""Which kit is which team's: from the labels, or else from the numbers that were read on it."""

import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.identity.association.groups import Groups
from teamsheet.identity.evidence import Examples
from teamsheet.identity.numbers import halves

# These were set by hand on rugby-tv and basketball-two-cameras.
PRIOR_VOTES = 0.1
"""A kit is nobody's unless its affinity with a team's labelled tracklets adds up to about this."""
SURE_LOG_ODDS = 2.3
"""A number counts as seen on a kit if some group in that kit has it with these log odds."""
FULL_COUNT_SHARE = 0.3
"""It counts fully if seen this share as often as the kit's commonest. A long match has misreads of every number."""
MIN_FIT, MIN_MARGIN = 1.5, 2.5
"""A kit's fit to a team is how many of its numbers the team has, less those that are not even half of one that it has.
The kit is that team's if the fit reaches the first, and beats every other team's by the second."""
OTHER_KIT_AFFINITY = 0.1


def team_shares(groups: Groups, examples: Examples, numbers: Ints) -> Floats:
    """(group, team): the chance that it wears that team's kit, or NaN if that kit is unknown.

    A last column, for players without a team, is all NaN. `numbers` has each player's place among the shirt numbers.
    """
    features, roster, is_player = groups.features, examples.roster, examples.classes < examples.players
    teams = np.r_[np.take(roster.team_places, examples.classes[is_player]), examples.teams]
    votes = features.kits[np.r_[examples.rows[is_player], examples.team_rows]].T @ np.eye(len(roster.teams) + 1)[teams]
    worn = np.zeros((len(roster.teams) + 1, groups.numbers[1].shape[1] + 1))
    worn[roster.team_places, numbers] = 1
    votes = votes[:, :-1] + _by_numbers(groups, worn[:-1, :-1], votes[:, :-1])
    nearby = features.view_model.affinity @ votes
    owners = nearby / (nearby.sum(axis=1, keepdims=True) + PRIOR_VOTES)
    shares = np.where(votes.any(axis=0), groups.kits @ owners, np.nan).astype(np.float32)
    return np.pad(shares, ((0, 0), (0, 1)), constant_values=np.nan)


def _by_numbers(groups: Groups, worn: Floats, votes: Floats) -> Floats:
    """(kit, team): 1 where the numbers on an unlabelled kit fit that team, and clearly no other that could wear it.

    `worn` is (team, shirt number), and `votes` (kit, team) from the labels.
    """
    affinity, (rows, reads) = groups.features.view_model.affinity, groups.numbers
    counts = groups.kits[rows].T @ ((reads >= SURE_LOG_ODDS) & (reads == reads.max(axis=1, keepdims=True)))
    seen = np.minimum(counts / np.maximum(FULL_COUNT_SHARE * counts.max(axis=1, keepdims=True), 1), 1)
    is_lacking = worn + worn @ halves().T == 0
    fits, nearby = seen @ (worn - is_lacking).T, affinity @ votes
    is_labelled, has_other_kit = (
        nearby.sum(axis=1) > 1 / 2,
        votes.any(axis=0) & (nearby < OTHER_KIT_AFFINITY * np.maximum(votes.sum(axis=0), 1)),
    )
    fits[is_labelled[:, None] | has_other_kit] = -np.inf
    second_best = np.sort(np.pad(fits, ((0, 0), (2, 0)), constant_values=-np.inf), axis=1)[:, -2:-1]
    claims = (fits >= MIN_FIT) & (fits >= second_best + MIN_MARGIN)
    # If two clearly different kits claim a team, one of them is an opponent's who is not on the roster.
    is_disputed = (claims[:, None] & claims & (affinity < OTHER_KIT_AFFINITY)[..., None]).any(axis=(0, 1))
    return np.asarray(claims & ~is_disputed, float)
