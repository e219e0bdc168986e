"""Choosing what to ask: the tracklet whose answer is expected to put the most player-time right."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.identity.features import TrackletFeatures
from teamsheet.identity.telling import Telling
from teamsheet.match import Naming, Settings

# These were set by hand on the benchmark clips.
SLIP_CHANCE = 0.05
"""How often an annotator gives a wrong answer, which spoils the tracklet that was asked about."""
_RISKY_GAIN_SHARE = 1e-3
"""Questions that risk more than they gain come last, in the order of this share of their gain."""
RUN_SHARE = 0.8
"""The chance that an answer also settles the other tracklets of its run or group."""
_RUN_LEFT_OVER = 0.1
"""The share of a group's gain that is left for a second question about it."""
CONFIRMING_SECONDS = 3.0
"""The gain of a first label for a player who is named by his number alone, if the annotator can tell nobody without a
number. It checks the read, and gives him pictures that he can trust to compare with."""


@dataclass(frozen=True, eq=False)
class QuestionChooser:
    telling: Telling
    naming: Naming
    askable: Bools

    @property
    def features(self) -> TrackletFeatures:
        return self.telling.features

    def choose(self, count: int, settings: Settings) -> list[int]:
        """The rows to ask about, best first.

        The main part of a split comes first, while the annotator has it in mind. Spectators come only when nobody else
        is left.
        """
        spectators, main_parts = self.features.spectators, self._main_parts()
        groups = (self.askable & own for own in (main_parts, ~spectators & ~main_parts, spectators & ~main_parts))
        return list(islice(chain.from_iterable(self._best_first(own, settings) for own in groups), count))

    def best_gain(self) -> float:
        """The seconds that the best question is expected to put right."""
        return next((gain for _, gain in self._by_gain(self.askable & ~self.features.spectators)), 0)

    def _main_parts(self) -> Bools:
        """The longer part of each split."""
        match, is_main = self.features.match, np.zeros(len(self.features), bool)
        for whole in match.split:
            rows = match.tracklets.rows(match.splitter.ids.parts(whole))
            is_main[rows[self.features.seconds[rows].argmax()]] = True
        return is_main

    def _best_first(self, askable: Bools, settings: Settings) -> Iterable[int]:
        if settings.questions == "gain":
            return (row for row, _ in self._by_gain(askable))
        random = np.random.default_rng(settings.seed)
        worth = self.features.seconds if settings.questions == "longest" else random.random(len(self.features))
        return map(int, np.flatnonzero(askable)[np.argsort(-worth[askable], kind="stable")])

    def _by_gain(self, askable: Bools) -> Iterator[tuple[int, float]]:
        """Each row is chosen as if those before it had been answered."""
        if not askable.any():
            return
        features, belief = self.features, self.telling.belief
        strangers = np.empty((len(features), 0)) if belief.strangers is None else belief.strangers
        runs = np.arange(len(features)) if belief.runs is None else belief.runs
        strange = strangers.sum(axis=1)
        doubt = np.maximum(1 - belief.chances.max(axis=1) - strange, 0) * askable
        groups = runs if belief.groups is None else belief.groups
        in_rest = np.maximum(_settled_in_rest(features, runs, doubt), _settled_in_rest(features, groups, doubt))
        settled = doubt * features.seconds + features.label_strengths * in_rest
        unfound = features.seconds @ strangers
        answerable = np.where(askable, self.telling.weights(), np.nan)
        unconfirmed = self.telling.unconfirmed(self.naming)
        confirming = CONFIRMING_SECONDS * self.telling.need_of_numbers() * (unconfirmed >= 0)
        for _ in range(askable.sum()):
            gain = settled + features.label_strengths * (strangers @ unfound + confirming)
            worth = np.maximum(gain - SLIP_CHANCE * features.seconds, _RISKY_GAIN_SHARE * gain) * answerable
            yield (row := int(np.nanargmax(worth))), float(worth[row])
            answerable[row] = np.nan
            settled[groups == groups[row]] *= _RUN_LEFT_OVER
            confirming[unconfirmed == unconfirmed[row]] = 0
            unfound *= 1 - strangers[row]


def _settled_in_rest(features: TrackletFeatures, runs: Ints, doubt: Floats) -> Floats:
    """The seconds that an answer is expected to put right in the rest of its run or group."""
    shared = np.ones(runs.max() + 1)
    np.minimum.at(shared, runs, doubt)
    rest = np.bincount(runs, features.seconds)[runs] - features.seconds
    settled: Floats = RUN_SHARE * shared[runs] * rest
    return settled
