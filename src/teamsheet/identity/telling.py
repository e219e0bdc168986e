"""Whether a person could tell who a tracklet is, and what would help him to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.identity.evidence import Belief
from teamsheet.identity.features import TrackletFeatures
from teamsheet.identity.numbers import SHIRT_NUMBERS
from teamsheet.match import SKIPPED, Label, Naming, Question, Roster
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

    @cached_property
    def runs(self) -> Ints:
        """Each tracklet's run. The screen shows views from all of it."""
        if self.belief.groups is None:
            return np.arange(len(self.features))
        return self.features.continuity.runs(self.belief.groups, SHOWN_LINK_ODDS)

    def weights(self, labels: Sequence[Label]) -> Floats:
        """From 0 to 1: how likely each tracklet is to get a name. It learns from the skips and team answers so far."""
        features, tracklets = self.features, self.features.match.tracklets
        if not any(player.number for player in self.roster):
            return features.legibility
        crops, rows, read = features.match.crops, features.numbers.rows, np.zeros(len(features))
        pixels = np.maximum.reduceat(crops.heights, crops.offsets[:-1]) * features.match.manifest.height
        np.maximum.at(
            read, self.runs[rows], features.numbers.sureness * np.minimum(pixels[rows] / CLEAR_PIXELS, 1) ** 2
        )
        # Somebody who is alone in his kit, such as a goalkeeper, or who is not on the roster, needs no number.
        needs_number = (features.kits @ features.view_model.company) * (1 - self.belief.chances[:, -1])
        unread = (needs_number * (1 - read[self.runs]))[:, None] * np.eye(2)[(pixels >= CLEAR_PIXELS).astype(int)]
        given = [label for label in labels if label.origin == "person" and label.tracklet in tracklets]
        told = tracklets.rows(label.tracklet for label in given if label.answer in self.roster.ids)
        untold = tracklets.rows(label.tracklet for label in given if label.answer == SKIPPED or is_team(label.answer))
        named, unnamed = unread[told].sum(axis=0), unread[untold].sum(axis=0)
        shares = (named + UNREAD_PRIOR_ANSWERS * np.array(UNREAD_CHANCES)) / (named + unnamed + UNREAD_PRIOR_ANSWERS)
        weights: Floats = features.legibility * (1 - unread @ (1 - shares)) ** DOUBT_POWER
        return weights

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
