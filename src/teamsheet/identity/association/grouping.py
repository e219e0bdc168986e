"""The default association's first stage: which of one shot's tracklets show the same person.

It finds every person's path through the shot at once. Somebody who has no label in this shot starts from the best seen
tracklet that nobody explains. The result depends on this shot's labels alone, so it is kept until those change.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from teamsheet.base.arrays import Bools, Floats, Ints, ranges, spread
from teamsheet.identity.association.paths import path_chances
from teamsheet.identity.evidence import CosineCalibration, Examples, cosines_without_self
from teamsheet.identity.features import TrackletFeatures

# These were set by hand. `python -m benchmarks.fit ablations` shows what they gain.
SPARE_PEOPLE = 24
"""How many people a shot can have beyond the roster: officials, the bench, or an opposing team that is not on it."""
ROUNDS = 3
"""How often the paths are found, and each person's appearance is then worked out again from his path."""
SWEEPS = 3
"""How often belief propagation goes over all people, in each round."""
EXPLAINED_LOG_ODDS = 1.5
"""A tracklet that resembles somebody this much does not start a new person."""
SEED_SCORE_POWER = 4
"""A person starts from the tracklet with the most clear crops, times its detection score to this power."""
SEED_LOG_ODDS = 3.5
"""The least for that tracklet being his. He may have no other to compare it with."""
LABELLED_SHARE = 0.3
"""The weight of a tracklet's resemblance to a player's labelled ones. The rest goes to that to his whole path."""
LABEL_ODDS, ACCEPTED_ODDS = 1e4, 10
"""What a person's label and a bulk accept count for. They are not proof here, so that a slip does not spread."""
NOBODY_ODDS, SPECTATOR_NOBODY_ODDS = 0.06, 10
"""The odds that a tracklet is none of the people. A close resemblance can outweigh even those of a spectator's."""
GLIMPSE_EVIDENCE = 0.5
"""The share of its log odds that a mere glimpse keeps."""
HALF_PATH_WEIGHT = 0.2
"""Resemblance to a path counts half if the path's other tracklets have this much weight."""
FULL_ROOM_PLAYERS = 2
"""With fewer players than this unlabelled in the shot, somebody new in a labelled kit is less likely to exist."""
MIN_EXISTENCE_ODDS = 0.03
"""The odds that he exists all the same, once every player has a label in the shot."""
MIN_CHANCE = 0.02
"""Smaller chances are dropped, to save time."""
OWN_GROUP_CHANCE = 0.3
"""A tracklet that is nobody's with at least this chance is also a group of its own."""
KIT_SHARE = 0.7
"""The weight of the kit's log odds, since the looks say much the same."""
_MOMENTS, _MEETING_MOMENTS = 200, 1.5
"""Two groups meet if they are expected to be on screen at the second number of the first number of moments."""


@dataclass(frozen=True, eq=False)
class ShotGroups:
    """A *group* is the tracklets of one person in one shot."""

    members: sparse.csr_array
    """(group, the shot's tracklet) chances."""
    meetings: sparse.csr_array
    """(group, group): 1 if the two are on screen together."""


def label_log_odds(features: TrackletFeatures, examples: Examples) -> Floats:
    odds = np.where(examples.by_hand, LABEL_ODDS, ACCEPTED_ODDS)
    log_odds: Floats = np.log(odds) * features.label_strengths[examples.rows]
    return log_odds


@dataclass(frozen=True, eq=False)
class ShotGrouping:
    features: TrackletFeatures
    embeddings: Floats
    """Of the shot's tracklets."""
    calibration: CosineCalibration
    rows: slice
    examples: Examples
    """Those in this shot, with rows that count from its first."""
    label_odds: Floats
    absent: Bools
    """(the shot's tracklet, player): whether the roster's times rule him out."""

    def run(self) -> ShotGroups:
        features, rows, examples, found = self.features, self.rows, self.examples, self.examples.found
        is_player = examples.classes < examples.players
        labelled, person = examples.rows[is_player], np.searchsorted(found, examples.classes[is_player])
        weights = features.weights[rows].copy()
        weights[examples.mixed] = 0
        chances: Floats = np.zeros((len(found), len(weights)), np.float32)
        chances[person, labelled] = 1
        like_labelled = self._log_odds(chances * weights, leave_out=False)
        seeds = self._seeds(like_labelled)
        existence = np.r_[np.ones(len(found)), self._existence(seeds)]
        chances = np.concatenate([chances, seeds[:, None] == np.arange(len(weights))])
        nobody = np.where(features.spectators[rows], SPECTATOR_NOBODY_ODDS, NOBODY_ODDS)
        links = features.continuity.within(rows)
        may_be_on = ~self.absent[:, found].T
        may_be_on[person, labelled] = True
        started = len(found) + np.arange(len(seeds)), seeds
        for _ in range(ROUNDS if len(chances) else 0):
            log_odds = self._log_odds(chances * weights, leave_out=True)
            log_odds[: len(found)] += LABELLED_SHARE * (like_labelled - log_odds[: len(found)])
            log_odds[started] = np.maximum(log_odds[started], SEED_LOG_ODDS)
            odds = np.exp(log_odds * (GLIMPSE_EVIDENCE + (1 - GLIMPSE_EVIDENCE) * weights))
            odds[:, examples.mixed] = 0
            odds[: len(found)] *= may_be_on
            odds[person, labelled] *= self.label_odds[is_player]
            odds[: len(found), examples.others] /= self.label_odds[~is_player]
            chances = path_chances(odds, nobody, existence, links, SWEEPS)
        return self._as_groups(chances)

    def _as_groups(self, chances: Floats) -> ShotGroups:
        alone = 1 - chances.sum(axis=0)
        alone[self.examples.mixed] = 0
        kept, single = chances.max(axis=1, initial=0) > MIN_CHANCE, np.flatnonzero(alone > OWN_GROUP_CHANCE)
        singles = sparse.csr_array((alone[single], (np.arange(len(single)), single)), (len(single), len(alone)))
        members = sparse.vstack([sparse.csr_array(chances[kept] * (chances[kept] > MIN_CHANCE)), singles], "csr")
        return ShotGroups(members, self._meetings(members))

    def _meetings(self, members: sparse.csr_array) -> sparse.csr_array:
        tracklets = self.features.match.tracklets
        first, last = tracklets.first[self.rows], tracklets.last[self.rows]
        moments = np.unique(first.min() + spread(last.max() + 1 - first.min(), _MOMENTS))
        rows, at = ranges(np.searchsorted(moments, first), np.searchsorted(moments, last, "right"))
        present = members @ sparse.csr_array((np.ones(len(at)), (rows, at)), (len(first), len(moments)))
        together = sparse.triu(present @ present.T, 1) >= _MEETING_MOMENTS
        return sparse.csr_array(together + together.T)

    def _seeds(self, like_labelled: Floats) -> Ints:
        """One tracklet for each person whom no label explains, the best seen first."""
        features, rows, examples = self.features, self.rows, self.examples
        first, last = features.match.tracklets.first[rows], features.match.tracklets.last[rows]
        clear_crops = features.clear_crops[rows]
        explained = like_labelled.max(axis=0, initial=-np.inf) > EXPLAINED_LOG_ODDS
        explained[examples.rows[examples.classes < examples.players]] = explained[examples.mixed] = True
        worth = clear_crops * features.match.crops.mean_scores[rows] ** SEED_SCORE_POWER
        worth[explained | (clear_crops < 1) | features.spectators[rows]] = 0
        seeds: list[int] = []
        while worth.any() and len(seeds) < examples.missing + SPARE_PEOPLE:
            seed = int(worth.argmax())
            alike = self._log_odds(np.eye(1, len(worth), seed, np.float32), leave_out=False)[0] > EXPLAINED_LOG_ODDS
            worth[alike & ((first > last[seed]) | (last < first[seed]))] = worth[seed] = 0
            seeds.append(seed)
        return np.array(seeds, np.int64)

    def _existence(self, seeds: Ints) -> Floats:
        examples, kits = self.examples, self.features.kits[self.rows]
        votes = kits[seeds] @ self.features.view_model.affinity @ kits[examples.rows].T
        on_roster = votes @ (examples.classes < examples.players) / (votes.sum(axis=1) + 1 / 2)
        existence: Floats = 1 + MIN_EXISTENCE_ODDS - on_roster * (1 - min(1, examples.missing / FULL_ROOM_PLAYERS))
        return existence

    def _log_odds(self, shares: Floats, leave_out: bool) -> Floats:
        """(person, tracklet): by looks, kit and number. `shares` says how much each tracklet stands for each person.

        With `leave_out`, a tracklet is compared only with the person's other tracklets.
        """
        own, kits = shares * leave_out, self.features.kits[self.rows]
        looks = self.calibration(cosines_without_self(self.embeddings, shares, own))
        others = np.maximum(shares.sum(axis=1, keepdims=True) - own, 0)
        trust = others / (others + HALF_PATH_WEIGHT * leave_out + 1e-9)
        log_odds: Floats = (looks + KIT_SHARE * self.features.view_model.kit_log_odds(shares @ kits, kits)) * trust
        numbers = self.features.numbers.within(self.rows)
        if len(numbers.rows):
            present = np.minimum(shares[:, numbers.rows] / self.features.weights[self.rows][numbers.rows], 1)
            log_odds[:, numbers.rows] += numbers.agreement(present, leave_out)
        return log_odds
