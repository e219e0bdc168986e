"""The active-learning loop, which turns labels into names and chooses the next questions."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from pydantic import InstanceOf

from teamsheet.base.arrays import Floats
from teamsheet.base.checking import checked
from teamsheet.base.errors import TeamsheetError
from teamsheet.identity.assignment import assign_names
from teamsheet.identity.association import ASSOCIATIONS
from teamsheet.identity.classifiers import CLASSIFIERS, Classifier
from teamsheet.identity.classifiers.plugged import PluggedClassifier, associate_as_given
from teamsheet.identity.evidence import Belief, Examples
from teamsheet.identity.features import TrackletFeatures
from teamsheet.identity.questions import QuestionChooser
from teamsheet.identity.telling import Telling
from teamsheet.match import (
    OTHER,
    SKIPPED,
    Conflict,
    Label,
    Match,
    Naming,
    Prediction,
    Question,
    Roster,
    Settings,
    build_tracks,
)
from teamsheet.match.naming import Chances
from teamsheet.match.plugins import NO_PLUGINS, Plugins
from teamsheet.match.tracklet import Tracklet, describe_tracklets
from teamsheet.match.work.answers import is_team
from teamsheet.match.work.labels import SettledLabels, parts_called_for, settle
from teamsheet.runtime.threads import on_one_thread

DONE_GAIN = 0.01
"""Labelling is done once another label a person, each as good as the best, would put less than this share of the
tracked time right. `python -m benchmarks.cuts stopping` shows what is then left to gain."""


@dataclass(frozen=True, eq=False)
class _Outcome:
    belief: Belief
    naming: Naming
    telling: Telling


class Loop:
    """Names a match from the labels that it holds in memory.

    The names depend only on the current labels, and are computed when they are next asked for. So removing a label
    undoes its whole effect. Only one thread at a time may use a Loop.
    """

    @checked
    def __init__(
        self,
        match: InstanceOf[Match],
        roster: InstanceOf[Roster],
        settings: InstanceOf[Settings] | None = None,
        plugins: InstanceOf[Plugins] = NO_PLUGINS,
    ) -> None:
        """It starts with no labels. `settings` default to those that the match was preprocessed with."""
        self.roster, self.settings, self.plugins = roster, settings or match.manifest.settings, plugins
        self.taken_back: set[Label] = set()
        """The labels that it has had and no longer has."""
        self._is_choosing = False
        if callable(plugins.embeddings):
            raise TeamsheetError("Give `Plugins(embeddings=match.embed(function))`, or start from `match.loop`.")
        if plugins.embeddings is not None:
            match = match.with_features(_as_numbers(plugins.embeddings))
        self._labels: tuple[Label, ...] = ()
        self._outcome: _Outcome | None = None
        self._assessed: tuple[list[Label], dict[Label, Label]] = [], {}
        """The cache of `_with_confidences`: the labels that it last worked from, and each one's assessed version."""
        whole = TrackletFeatures(match.with_parts(()))
        self._associate = associate_as_given if plugins.classifier else ASSOCIATIONS[self.settings.association]()
        with on_one_thread():
            make = CLASSIFIERS[self.settings.classifier]
            self._classify = PluggedClassifier(plugins.classifier) if plugins.classifier else make(whole, self.settings)
        self._set_features(whole.with_match(match))

    @property
    def match(self) -> Match:
        """The match, including the parts of the tracklets that the labels have split."""
        return self._features.match

    @property
    def labels(self) -> tuple[Label, ...]:
        return self._labels

    def set_labels(self, labels: Iterable[Label]) -> None:
        """Replace all labels. A tracklet may have several, from different annotators."""
        labels = tuple(labels)
        if not all(isinstance(label, Label) for label in labels):
            raise TeamsheetError("`set_labels` takes Label objects, as `loop.labels` and `match.read_labels()` give.")
        before, after = set(self._labels), set(labels)
        for label in after - before:
            self.match.splitter.span(label.tracklet)  # raises if the match has no such tracklet
            if label.answer not in self.roster.answers:
                raise TeamsheetError(
                    f"{label.answer!r} is not on the roster. Answer with an id ({', '.join(self.roster.ids)}), "
                    "OTHER, MIXED, SEVERAL, or one of `roster.team_answers`."
                )
        if labels != self._labels:
            self._labels, self._outcome = labels, None
            self.taken_back = (self.taken_back | before) - after
            if (match := self.match.with_parts(parts_called_for(labels, self.match.splitter))) is not self.match:
                self._set_features(self._features.with_match(match))

    @checked
    def label(self, tracklet: int, answer: str) -> None:
        """Say who a tracklet is: a roster id, OTHER, MIXED or SEVERAL. This replaces its earlier answers.

        `roster.team_answers[team]` says only which team he is in.
        MIXED splits it where the person changes, and its two parts can then be suggested and labelled.
        SEVERAL says that its box is around more than one person at once, and leaves it without a name.
        """
        latest = max((label.time for label in self._labels), default=0)
        new = Label(tracklet, answer, max(time.time(), latest + 1e-3), self.match.anchors(tracklet))
        self.set_labels([*(label for label in self._labels if label.tracklet != tracklet), new])

    def skip(self, tracklet: int) -> None:
        """Answer "can't tell" for a tracklet, so that it is not suggested again."""
        self.label(tracklet, SKIPPED)

    def unlabel(self, tracklet: int) -> None:
        """Take back a tracklet's answers or its skip."""
        self.match.splitter.span(tracklet)  # raises if the match has no such tracklet
        self.set_labels(label for label in self._labels if label.tracklet != tracklet)

    @property
    def naming(self) -> Naming:
        return self._current().naming

    @checked
    def suggest(self, count: int = 1) -> list[int]:
        """The most useful tracklets to label next, best first. Empty when none is left."""
        chosen = self._own_questions(max(count, 0))
        with on_one_thread():
            rows = self._chooser().choose(count, self.settings) if len(chosen) < count else []
        return list(dict.fromkeys([*chosen, *self.match.tracklets.ids[rows].tolist()]))[: max(count, 0)]

    def tracklets(self) -> list[Tracklet]:
        """All of them, in order of time. One that the labels have split is replaced by its parts."""
        return describe_tracklets(self.match)

    def unanswered(self) -> list[int]:
        """The tracklets that can still be asked about."""
        return list(self.match.tracklets.ids[self._chooser().askable].tolist())

    def chances(self) -> Chances:
        """For writing an acquisition function. A labelled tracklet has the chance 1 of its answer."""
        outcome, answers = self._current(), (*self.roster.ids, OTHER)
        naming, values = outcome.naming, outcome.belief.chances.copy()
        values[naming.ranks > 0] = naming.guesses[naming.ranks > 0, None] == np.array(answers)
        is_whole = ~np.isin(naming.ids, self.match.split)
        return Chances(naming.ids[is_whole], answers, values[is_whole])

    def question(self, tracklet: int) -> Question:
        """What would help an annotator to tell who this is."""
        outcome = self._current()
        with on_one_thread():
            return outcome.telling.question(self.match.tracklets.row(tracklet), outcome.naming)

    def is_done(self) -> bool:
        """Whether further answers are expected to add little."""
        features = self._features
        with on_one_thread():
            gain = self._chooser().best_gain()
        return bool(gain * len(self.roster) < DONE_GAIN * features.seconds[~features.spectators].sum())

    def prediction(self, tracklet: int) -> Prediction:
        return self.naming.at(self.match.tracklets.row(tracklet))

    def conflicts(self) -> list[Conflict]:
        """The labels to review."""
        return list(self.naming.summary.conflicts)

    @checked
    def estimate(self, player: str | None = None) -> float:
        """The estimated share of tracked time that is named right, for the whole roster or for one player."""
        summary = self.naming.summary
        return summary.estimate if player is None else summary.player_estimates[self.roster.find(player).id]

    def tracks(self) -> dict[str, Floats]:
        """For each player who has any box, rows of frame, left, top, width, height."""
        tracks = build_tracks(self.match, self.naming, self.settings.max_gap_seconds)
        return {player: track.table() for player, track in tracks.items()}

    def assess(self, accepted: Sequence[Label]) -> list[Label]:
        """Return the labels of a bulk accept, each with the model's confidence in its answer.

        Call it before they are added. A label whose answer is not the model's current guess is marked as outdated.
        """
        return self._assess(accepted, self._current())

    def classify_with(self, classifier: Classifier) -> None:
        """Use this classifier in place of the one that the settings name."""
        self._classify, self._outcome = classifier, None

    def _own_questions(self, count: int) -> list[int]:
        """From the plug-in, less any that have an answer. If that calls `suggest`, it gets teamsheet's choice."""
        if self.plugins.questions is None or self._is_choosing:
            return []
        self._is_choosing, open_ids = True, set(self.unanswered())
        try:
            given = self.plugins.questions(self)
            if not isinstance(given, Iterable):
                raise TeamsheetError(f"The plug-in `questions` must return tracklet ids, not {given!r:.80}.")
            ids = (int(self.match.tracklets.ids[self.match.tracklets.row(tracklet)]) for tracklet in given)
            return list(islice((tracklet for tracklet in ids if tracklet in open_ids), count))
        finally:
            self._is_choosing = False

    def _chooser(self) -> QuestionChooser:
        outcome = self._current()
        unnamed = [label.tracklet for label in self._labels if label.answer == SKIPPED or is_team(label.answer)]
        askable = (outcome.naming.ranks == 0) & ~np.isin(outcome.naming.ids, unnamed)
        return QuestionChooser(outcome.telling, outcome.naming, askable)

    def _set_features(self, features: TrackletFeatures) -> None:
        self._features, self._assessed = features, ([], {})
        self._off_the_pitch = self._features.off_the_pitch(self.roster)

    def _current(self) -> _Outcome:
        if self._outcome is None:
            with on_one_thread():
                self._outcome = self._name_tracklets(self._with_confidences())
        return self._outcome

    def _with_confidences(self) -> list[Label]:
        """Return the labels, with a confidence filled in for each bulk-accepted one that lacks it.

        A label lacks it if it was accepted while no model was running. Its confidence then comes from a model trained
        on the labels that people gave before the latest such accept.
        """
        unassessed = [label for label in self._labels if label.origin == "bulk" and label.confidence is None]
        if not unassessed:
            return list(self._labels)
        latest = max(label.time for label in unassessed)
        basis = [label for label in self._labels if label.origin == "person" and label.time < latest]
        if self._assessed[0] != basis + unassessed:
            assessed = self._assess(unassessed, self._name_tracklets(basis))
            self._assessed = basis + unassessed, dict(zip(unassessed, assessed, strict=True))
        return [self._assessed[1].get(label, label) for label in self._labels]

    def _assess(self, accepted: Sequence[Label], outcome: _Outcome) -> list[Label]:
        tracklets, naming = self.match.tracklets, outcome.naming
        classes = {answer: index for index, answer in enumerate([*self.roster.ids, OTHER])}

        def with_confidence(label: Label) -> Label:
            if label.tracklet not in tracklets:
                return label
            row = tracklets.row(label.tracklet)
            is_guess = naming.guesses[row] == label.answer
            chance = outcome.belief.chances[row, classes[label.answer]] if label.answer in classes else 0
            is_labelled = naming.ranks[row] > 0 and not naming.accepted[row]
            confidence = naming.confidences[row] if is_guess and not is_labelled else chance
            return replace(label, confidence=round(float(confidence), 4), outdated=not is_guess)

        return list(map(with_confidence, accepted))

    def _name_tracklets(self, labels: Sequence[Label]) -> _Outcome:
        held, conflicts = settle(labels, self.match.tracklets, self.match.splitter.ids, self.match.split)
        examples = Examples.of(held, self.roster, self.match.tracklets)
        evidence = self._classify(self._features, examples)
        evidence.scores[:, :-1][self._off_the_pitch] = -np.inf
        belief = self._associate(self._features, evidence, examples)
        settled = SettledLabels(held, conflicts, self.roster, self.match.digest(self._labels, self.roster))
        naming = assign_names(self._features, belief, examples, settled, self.settings.min_confidence)
        return _Outcome(belief, naming, Telling(self._features, belief, self.roster, labels))


def _as_numbers(embeddings: object) -> Floats:
    try:
        return np.asarray(embeddings, np.float32)
    except (RuntimeError, TypeError, ValueError) as error:
        raise TeamsheetError(f"The embeddings must be an array of numbers, as `match.embed` gives: {error}") from error
