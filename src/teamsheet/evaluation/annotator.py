"""A simulated annotator, who answers with the person that most of a tracklet's boxes truly show."""

import numpy as np

from teamsheet.evaluation.truth import Truth
from teamsheet.match import SKIPPED, Match


class Annotator:
    def __init__(self, match: Match, truth: Truth, slips: float = 0, min_height: float = 0, seed: int = 0) -> None:
        """`slips` and `min_height` imitate a human annotator.

        `slips` is the share of answers that name a wrong team-mate. A tracklet that is never taller than `min_height`,
        as a share of the picture, is skipped.
        """
        self._tracklets, self._truth = match.tracklets, truth
        self._slips, self._random = slips, np.random.default_rng(seed)
        self.tally = truth.tally(match)
        tallest = np.maximum.reduceat(match.tracklets.boxes[:, 3], match.tracklets.offsets[:-1])
        self._too_small = tallest <= min_height * match.manifest.height

    def true_answer(self, tracklet: int) -> str:
        return self._truth.answers[int(self.tally[self._tracklets.row(tracklet)].argmax())]

    def answer(self, tracklet: int) -> str:
        if self._too_small[self._tracklets.row(tracklet)]:
            return SKIPPED
        answer = self.true_answer(tracklet)
        teams = {player.id: player.team for player in self._truth.roster}
        mates = [player for player, team in teams.items() if team == teams.get(answer) and player != answer]
        return str(self._random.choice(mates)) if self._random.random() < self._slips and mates else answer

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
