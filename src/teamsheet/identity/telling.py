"""Whether a person could tell who a tracklet is, and what would help him to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.identity.evidence import Belief
from teamsheet.identity.features import TrackletFeatures
from teamsheet.identity.numbers import SHIRT_NUMBERS
from teamsheet.match import OTHER, SKIPPED, Label, Naming, Question, Roster
from teamsheet.match.computed.pictures import CLEAR_PIXELS
from teamsheet.match.work.answers import is_team

SHOWN_LINK_ODDS = 20
"""A link with higher odds, inside one group, joins the run that is shown. On the labelled clips, 95 % of the tracklets
in such runs show the person asked about, against 90 % in whole groups."""
# These were set by hand, from labelling rugby-tv by eye.
UNREAD_CHANCES, UNREAD_PRIOR_ANSWERS = (0.3, 0.5), 1.0
"""Where players go by their numbers: the chance that the annotator can name one whose number was not read, if he is
small and if he is large in the picture, and how many answers that first guess counts as."""
DOUBT_POWER = 4
"""A question's worth goes with this power of that chance, since a screen that he cannot tell also invites a guess."""
SURE_READ = 0.8
"""The screen says that a number was read if its sureness is at least this."""
_SAME_KIT_LOG_ODDS = -1.5
"""A player is a candidate if his kit fits at least this well."""


@dataclass(frozen=True, eq=False)
class Telling:
    features: TrackletFeatures
    belief: Belief
    roster: Roster
    labels: Sequence[Label]

    @cached_property
    def runs(self) -> Ints:
        """Each tracklet's run. The screen shows views from all of it."""
        if self.belief.groups is None:
            return np.arange(len(self.features))
        return self.features.continuity.runs(self.belief.groups, SHOWN_LINK_ODDS)

    def weights(self) -> Floats:
        """From 0 to 1: how likely each tracklet is to get a name. It learns from the skips and team answers so far."""
        named, unnamed = self._unread_answers
        shares = (named + UNREAD_PRIOR_ANSWERS * np.array(UNREAD_CHANCES)) / (named + unnamed + UNREAD_PRIOR_ANSWERS)
        weights: Floats = self.features.legibility * (1 - self._unread @ (1 - shares)) ** DOUBT_POWER
        return weights

    def need_of_numbers(self) -> float:
        """From 0 to 1: how often the annotator could not name somebody whose number was not read."""
        named, unnamed = (answers.sum() for answers in self._unread_answers)
        return float(unnamed / (named + unnamed + UNREAD_PRIOR_ANSWERS))

    @cached_property
    def _unread(self) -> Floats:
        """(tracklet, small or large): the chance that he goes by a number, and that none can be seen."""
        features, crops, rows = self.features, self.features.match.crops, self.features.numbers.rows
        if not any(player.number for player in self.roster):
            return np.zeros((len(features), 2))
        pixels = np.maximum.reduceat(crops.heights, crops.offsets[:-1]) * features.match.manifest.height
        read = np.zeros(len(features))
        np.maximum.at(
            read, self.runs[rows], features.numbers.sureness * np.minimum(pixels[rows] / CLEAR_PIXELS, 1) ** 2
        )
        # Somebody who is alone in his kit, such as a goalkeeper, or who is not on the roster, needs no number.
        needs_number = (features.kits @ features.view_model.company) * (1 - self.belief.chances[:, -1])
        unread: Floats = (needs_number * (1 - read[self.runs]))[:, None] * np.eye(2)[1 * (pixels >= CLEAR_PIXELS)]
        return unread

    @cached_property
    def _unread_answers(self) -> tuple[Floats, Floats]:
        """How many small and large tracklets of that kind got a name, and how many a skip or only a team."""
        tracklets = self.features.match.tracklets
        given = [label for label in self.labels if label.origin == "person" and label.tracklet in tracklets]
        told = tracklets.rows(label.tracklet for label in given if label.answer in self.roster.ids)
        untold = tracklets.rows(label.tracklet for label in given if label.answer == SKIPPED or is_team(label.answer))
        return self._unread[told].sum(axis=0), self._unread[untold].sum(axis=0)

    def unconfirmed(self, naming: Naming) -> Ints:
        """For each tracklet with a sure read, the player whom it names, if he has no label yet. Otherwise -1."""
        reads, players = self.features.numbers, np.full(len(self.features), -1)
        rows = reads.rows[reads.sureness >= SURE_READ]
        rows = rows[naming.named[rows] & ~np.isin(naming.guesses[rows], [OTHER, *naming.guesses[naming.ranks > 0]])]
        players[rows] = self.belief.chances[rows].argmax(axis=1)
        return players

    def question(self, row: int, naming: Naming) -> Question:
        features, run = self.features, np.flatnonzero(self.runs == self.runs[row])
        newcomer = max(1 - float(self.belief.chances[row].sum()), 0)
        reads = np.flatnonzero(np.isin(features.numbers.rows, run) & (features.numbers.sureness >= SURE_READ))
        number = SHIRT_NUMBERS[features.numbers.log_odds[reads].sum(axis=0).argmax()] if len(reads) else ""
        is_worn = any(player.number == number for player in self.roster)  # or else it may be a sponsor's name
        others = naming.ids[run[run != row]].tolist()
        return Question(int(naming.ids[row]), others, self._candidates(row, naming), newcomer, number * is_worn)

    def _candidates(self, row: int, naming: Naming) -> dict[str, float]:
        """Those whom the association gives no chance follow in the order of their looks."""
        features, sure = self.features, np.flatnonzero(naming.sure)
        found, owners = np.unique(naming.guesses[sure], return_inverse=True)
        shares = (owners == np.arange(len(found))[:, None]) * features.weights[sure]
        by_kit = features.view_model.kit_log_odds(shares @ features.kits[sure], features.kits[[row]])[:, 0]
        by_looks = shares @ (features.means @ features.means[row])[sure] / shares.sum(axis=1)
        chances = self.belief.chances[row, [self.roster.ids.index(player) for player in found]].astype(float).round(2)
        order = np.lexsort((-by_looks, -chances))
        return {str(found[at]): float(chances[at]) for at in order if chances[at] or by_kit[at] >= _SAME_KIT_LOG_ODDS}
