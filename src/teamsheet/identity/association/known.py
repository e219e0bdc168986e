"""Who is known before any matching: the players who have a label, and those whose number was read on their kit."""

from dataclasses import dataclass

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.identity.association.grouping import label_log_odds
from teamsheet.identity.association.groups import Groups
from teamsheet.identity.association.teams import team_shares
from teamsheet.identity.evidence import Examples
from teamsheet.identity.numbers import PLACES, same_shirt_log_odds
from teamsheet.match import Roster

# These were set by hand on the tuning clips of `python -m benchmarks.cuts`.
READ_LOG_ODDS = 1.8
"""A player with no label takes part if some group's number and kit point to him this strongly."""
MIN_READ_SHARE = 0.1
"""And if this share as many do as for the most read player. A long match has a few misreads of every number."""
OTHER_KIT_ODDS = 0.02
"""That a player is in a group whose kit is not his team's."""
TEAM_LABEL_ODDS = 100
"""What a label that gives only the team counts against the other teams' players."""
MOST_UNKNOWN = 2
"""No more unknown players than this count in a team, since a roster has substitutes who never play."""
PRIOR_LABELS = 0.5
"""The share of new people in a kit is worked out as if this many more labels had found one."""
_ABSENT_ODDS = 1e-9
"""For a player whom the roster's `on` and `off` rule out."""


@dataclass(frozen=True, eq=False)
class KnownPeople:
    classes: Ints
    seeds: Floats
    """(group, person): the groups that each is known from."""
    log_odds: Floats
    """(group, person): from labels, numbers, kits and the roster's times."""
    novelty: Floats
    """For each group, the chance that the next label in its kit is of somebody new."""
    unknown: Floats
    """For each group, about how many players who are not known yet wear its kit."""
    roster_size: int

    @classmethod
    def find(cls, groups: Groups, examples: Examples, absent: Bools) -> KnownPeople:
        """`absent` is (tracklet, player): whether the roster's times rule him out."""
        roster, members = examples.roster, groups.members[:, examples.rows]
        answers = np.eye(len(roster) + 1, dtype=np.float32)[examples.classes]
        counts = members @ answers[:, :-1]
        by_label = members @ (answers * label_log_odds(groups.features, examples)[:, None].astype(np.float32))
        # A stray tracklet with somebody else's label must not make a whole group stand for him.
        labelled = np.minimum(counts, 1) * by_label[:, :-1] / (by_label.max(axis=1, keepdims=True) + 1e-9)
        numbers = np.array([PLACES.get(player.number, -1) for player in roster])
        shares = team_shares(groups, examples, numbers)
        in_team = shares[:, roster.team_places]
        # Where a player's own kit is unknown, he is still not in one that is known to be another team's.
        in_kit = np.where(np.isnan(in_team), np.maximum(1 - np.nansum(shares, axis=1, keepdims=True), 0), in_team)
        in_kit[:, np.array(roster.team_places) < 0] = 1
        is_free = (counts.sum(axis=1, keepdims=True) < 1 / 2).astype(np.float32)  # a read loses to a label
        log_odds = is_free * (_by_number(groups, numbers, labelled) + np.log(OTHER_KIT_ODDS + in_kit))
        log_odds += by_label[:, :-1] - by_label[:, -1:] + _by_team_label(groups, examples)
        if roster.has_times:
            log_odds += is_free * np.log(np.maximum(groups.mean((~absent).astype(np.float32)), _ABSENT_ODDS))

        # A kit that only one person wears is a goalkeeper's, so a team-mate's number on it is a misread.
        may_wear = (groups.company[:, None] > 1 / 2) | np.array([player.kind != "player" for player in roster])
        is_best = (log_odds >= READ_LOG_ODDS) & (log_odds == log_odds.max(axis=1, keepdims=True))
        is_read = is_best & may_wear & np.isfinite(in_team)
        reads = is_read.sum(axis=0)
        is_read &= reads >= MIN_READ_SHARE * reads.max()
        seeds = np.where(np.isin(np.arange(len(roster)), examples.found), labelled, is_read)
        classes = np.union1d(examples.found, np.flatnonzero(seeds.any(axis=0)))
        seeds, novelty = seeds[:, classes], _novelty(groups, examples)
        by_kit = groups.kit_log_odds(seeds * groups.weights[:, None])
        unknown = novelty * (np.exp(by_kit) @ _unknown_mates(roster, classes))
        return cls(classes, seeds, (log_odds[:, classes] + by_kit).astype(np.float32), novelty, unknown, len(roster))


def _by_number(groups: Groups, numbers: Ints, labelled: Floats) -> Floats:
    """(group, player). A player whose number the roster lacks gets it from the reads on his labelled groups."""
    rows, reads = groups.numbers
    learnt = same_shirt_log_odds(labelled[rows].T @ reads, reads).T
    log_odds = np.zeros_like(labelled)
    log_odds[rows] = np.where(numbers >= 0, reads[:, numbers], learnt)
    return log_odds


def _by_team_label(groups: Groups, examples: Examples) -> Floats:
    is_ruled_out = (examples.teams[:, None] != examples.roster.team_places).astype(np.float32)
    log_odds: Floats = -np.log(TEAM_LABEL_ODDS) * np.minimum(groups.members[:, examples.team_rows] @ is_ruled_out, 1)
    return log_odds


def _novelty(groups: Groups, examples: Examples) -> Floats:
    """For each group: the share of the labels in its kit that are a player's only one.

    By Good and Turing's rule, that is the chance that the next person asked about in this kit is somebody new.
    """
    is_player = examples.classes < examples.players
    kits, classes = groups.features.kits[examples.rows[is_player]], examples.classes[is_player]
    counts = np.column_stack([np.bincount(classes)[classes] == 1, np.ones(len(classes))])
    only, every = (groups.kits @ (groups.features.view_model.affinity @ (kits.T @ counts))).T
    shares: Floats = ((only + PRIOR_LABELS) / (every + PRIOR_LABELS)).astype(np.float32)
    return shares


def _unknown_mates(roster: Roster, classes: Ints) -> Floats:
    """For each known player, his share of the unknown ones who have his team and role. They may wear his kit."""
    sorts = np.unique([f"{player.team}/{player.kind}" for player in roster], return_inverse=True)[1]
    sizes, known = np.bincount(sorts)[sorts[classes]], np.bincount(sorts[classes])[sorts[classes]]
    shares: Floats = (np.minimum(sizes - known, MOST_UNKNOWN) / known).astype(np.float32)
    return shares
