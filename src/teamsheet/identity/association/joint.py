"""The default association. It groups each shot's tracklets by person, and then matches the groups across the shots."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.identity.association.confidence import add_doubt
from teamsheet.identity.association.grouping import ShotGrouping, ShotGroups, label_log_odds
from teamsheet.identity.association.groups import Groups
from teamsheet.identity.association.known import KnownPeople
from teamsheet.identity.association.matching import match_groups
from teamsheet.identity.evidence import Belief, CosineCalibration, Evidence, Examples
from teamsheet.identity.features import TrackletFeatures
from teamsheet.identity.roster_odds import chance_of_roster, fit_to_roster

# These were set by hand.
OTHER_LABEL_TRUST = 0.97
"""The chance that a stranger is off the roster, if one of his tracklets is labelled "other"."""
KNOWN_WEIGHT = 4
"""In training, a group that a label or a number names counts as this many that were only matched."""
CURIOSITY = 2.5
"""Questions are chosen as if this many times as many players were unknown, since finding one gains so much."""


@dataclass(eq=False)
class JointAssociation:
    """It keeps each shot's groups for as long as that shot's tracklets, embeddings and labels stay the same."""

    _shots: dict[bytes, ShotGroups] = field(default_factory=dict)

    def __call__(self, features: TrackletFeatures, evidence: Evidence, examples: Examples) -> Belief:
        absent = features.off_the_pitch(examples.roster)
        groups = Groups.of(features, evidence.embeddings, self._group_each_shot(features, evidence, examples, absent))
        if not len(groups.shots):  # every tracklet is labelled "mixed"
            return Belief(np.zeros((len(features), examples.players + 1), np.float32))
        known = KnownPeople.find(groups, examples, absent)
        is_known = known.seeds.sum(axis=1) > 1 / 2
        weights = groups.weights * ~groups.spectators * np.where(is_known, KNOWN_WEIGHT, 1)
        train = evidence.trainer(groups.shares, weights, is_known) if evidence.trainer else None
        people = match_groups(groups, known, train)
        chances, strangers = _by_class(groups, examples, known.classes, people)
        absent[examples.rows] = False
        chances[:, :-1][absent] = 0
        return add_doubt(groups, examples, chances, strangers)

    def _group_each_shot(
        self, features: TrackletFeatures, evidence: Evidence, examples: Examples, absent: Bools
    ) -> list[ShotGroups]:
        calibration, kept = CosineCalibration.of(evidence.embeddings, features), {}
        label_odds = np.exp(label_log_odds(features, examples))
        for rows in features.shots:
            (own, places), embeddings = examples.within(rows), evidence.embeddings[rows]
            key = hashlib.sha1(repr((calibration, len(own.rows))).encode(), usedforsecurity=False)
            labels = own.rows, own.classes, own.by_hand, own.mixed
            for part in (features.match.tracklets.ids[rows], embeddings, absent[rows], *labels):
                key.update(np.ascontiguousarray(part).data)
            grouping = ShotGrouping(features, embeddings, calibration, rows, own, label_odds[places], absent[rows])
            kept[key.digest()] = self._shots.get(key.digest()) or grouping.run()
        self._shots = kept
        return list(kept.values())


def _by_class(groups: Groups, examples: Examples, classes: Ints, people: Floats) -> tuple[Floats, Floats]:
    """From the groups' chances to (tracklet, class) chances, and (tracklet, stranger) chances of an unknown player."""
    features, missing, chances = groups.features, examples.players - len(classes), groups.members.T @ people
    players, strangers = chances[:, : len(classes)], chances[:, len(classes) :]
    on_roster = chance_of_roster(features, examples, players, missing)
    seconds, on_roster_seconds = np.stack([features.seconds, features.seconds * on_roster]).astype(np.float32) @ chances
    is_player = (on_roster_seconds / np.maximum(seconds, 1e-9))[len(classes) :]
    is_player *= (1 - OTHER_LABEL_TRUST * strangers[examples.others]).prod(axis=0)
    usual_seconds = np.sort(seconds)[::-1][: examples.players].mean() if len(seconds) else 1
    sizes = np.minimum(seconds[len(classes) :] / max(usual_seconds, 1e-9), 1)
    lowered, hoped = (fit_to_roster(is_player, sizes, places) for places in (missing, CURIOSITY * missing))

    by_class = np.zeros((len(features), examples.players + 1), np.float32)
    by_class[:, classes] = players
    nobody = np.maximum(1 - chances.sum(axis=1), 0)
    by_class[:, -1] = strangers @ (1 - lowered(is_player)) + nobody * (1 - lowered(on_roster))
    return by_class, strangers * hoped(is_player)
