"""A simulated annotator, who answers with the person that most of a tracklet's boxes truly show."""

from dataclasses import dataclass

import numpy as np

from teamsheet.evaluation.truth import Truth
from teamsheet.match import SKIPPED, Match, Player

_CLEAR_VISIBILITY = 0.8
"""A crop is clear if this share of the person is in view. Set by hand."""


@dataclass(frozen=True)
class Limits:
    """What makes the annotator more like a person. Heights are shares of the picture's."""

    slips: float = 0
    """The share of answers that name a wrong team-mate."""
    skip_below: float = 0
    """A tracklet that is never taller than this is skipped."""
    team_below: float = 0
    """A tracklet gets only its team, unless a clear crop is this tall or the player's number was read on one."""


class Annotator:
    def __init__(self, match: Match, truth: Truth, limits: Limits | None = None, seed: int = 0) -> None:
        self._tracklets, self._crops, self._truth = match.tracklets, match.crops, truth
        self._limits, self._random = limits or Limits(), np.random.default_rng(seed)
        self.tally = truth.tally(match)
        tallest = np.maximum.reduceat(match.tracklets.boxes[:, 3], match.tracklets.offsets[:-1])
        self._too_small = tallest <= self._limits.skip_below * match.manifest.height

    def true_answer(self, tracklet: int) -> str:
        return self._truth.answers[int(self.tally[self._tracklets.row(tracklet)].argmax())]

    def answer(self, tracklet: int) -> str:
        if self._too_small[self._tracklets.row(tracklet)]:
            return SKIPPED
        answer = self.true_answer(tracklet)
        roster = self._truth.roster
        if answer in roster.ids and not self._can_tell(tracklet, player := roster.find(answer)):
            return roster.team_answers.get(player.team, SKIPPED)
        teams = {player.id: player.team for player in roster}
        mates = [player for player, team in teams.items() if team == teams.get(answer) and player != answer]
        return str(self._random.choice(mates)) if self._random.random() < self._limits.slips and mates else answer

    def _can_tell(self, tracklet: int, player: Player) -> bool:
        """Somebody whose role is his alone, such as a team's only goalkeeper, is known by his kit."""
        crops, row = self._crops, self._tracklets.row(tracklet)
        own = slice(*crops.offsets[row : row + 2])
        tallest = crops.heights[own][crops.visibility[own] >= _CLEAR_VISIBILITY].max(initial=0)
        is_alone = sum((mate.team, mate.kind) == (player.team, player.kind) for mate in self._truth.roster) == 1
        is_read = player.number and player.number in crops.numbers[own]
        return bool(is_alone or tallest >= self._limits.team_below or is_read)

    def in_rounds(self) -> list[int]:
        """The tracklets in the order of the paper's annotator: each round has one of each player, and two of "other".

        Each person's longest tracklets come first, which favours the paper's method.
        """
        people = self.tally.argmax(axis=1)
        longest_first = np.argsort(-self._tracklets.lengths, kind="stable")
        rounds = np.zeros(len(people), np.int64)
        for person in np.unique(people):
            own = longest_first[people[longest_first] == person]
            rounds[own] = np.arange(len(own)) // (2 if person == len(self._truth.roster) else 1)
        rows = longest_first[np.argsort(rounds[longest_first], kind="stable")]
        return [int(tracklet) for tracklet in self._tracklets.ids[rows]]
