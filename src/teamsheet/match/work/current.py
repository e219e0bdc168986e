"""The history laid over the tracklets: the one place where the user's work meets what preprocessing found."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property

from teamsheet.match.computed.splits import Splitter
from teamsheet.match.work.answers import NOT_PLAYERS
from teamsheet.match.work.history import History, Step, StepKind
from teamsheet.match.work.labels import Label, LabelKey, parts_called_for
from teamsheet.match.work.placement import Placement, place
from teamsheet.match.work.roster import Roster

Place = tuple[LabelKey, int]
"""A label of the history, and one tracklet that it is on."""


class Work:
    """The labels as they lie on the match's present tracklets. Changes go through here into the history."""

    def __init__(self, history: History, splitter: Splitter) -> None:
        self.history, self._splitter = history, splitter
        # Deleted labels count too: an answer for a part must stay on that part after its "mixed" has gone.
        self._placements = place(list(history.labels_ever.values()), splitter)

    @property
    def roster(self) -> Roster | None:
        return self.history.roster

    @cached_property
    def placed(self) -> dict[Place, Label]:
        """After preprocessing again, one label of the history can be on several tracklets, or on none."""
        return {
            (key, tracklet): label if tracklet == label.tracklet else replace(label, tracklet=tracklet, anchors=anchors)
            for key, label in self.history.labels.items()
            for tracklet, anchors in self.placement(label).items()
        }

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        return tuple(dict.fromkeys(self.placed.values()))

    @property
    def set_aside(self) -> list[Label]:
        """The labels that fit no tracklet. They count again as soon as one fits."""
        return [label for label in self.history.labels.values() if not self.placement(label)]

    @property
    def parts(self) -> frozenset[int]:
        """The parts of the tracklets that the labels split."""
        return parts_called_for(self.labels, self._splitter)

    def placement(self, label: Label) -> Placement:
        return self._placements[label.key] if self.is_answer(label.answer) else {}

    def is_answer(self, answer: str) -> bool:
        return self.roster is None or answer in self.roster.ids or answer in NOT_PLAYERS

    def change(
        self, kind: StepKind, added: Collection[Label] = (), removed: Iterable[Place] = (), continues: str | None = None
    ) -> str | None:
        """Make one step of this and return its id, unless it changes nothing.

        A label that is on several tracklets stays on those that it is not removed from.
        """
        leaving = defaultdict(set)
        for key, tracklet in removed:
            if key in self.history.labels:
                leaving[key].add(tracklet)
        gone, remains = [self.history.labels[key] for key in leaving], []
        for label in gone:
            placement, left = self._placements[label.key], leaving[label.key]
            anchors = tuple(anchor for tracklet, own in placement.items() if tracklet not in left for anchor in own)
            if anchors and left <= placement.keys():
                remains.append(replace(label, anchors=anchors))
        if not (added or gone):
            return continues
        step = Step(kind=kind, removed=tuple(gone), added=(*remains, *added), continues=continues)
        latest = max(added, key=lambda label: label.time, default=None)
        self.take(step.model_copy(update={"time": latest.time, "by": latest.annotator}) if latest else step)
        return continues or step.id

    def set_roster(self, roster: Roster) -> None:
        self.history.set_roster(roster)
        self._forget_cached()

    def take(self, step: Step) -> None:
        self.history.append(step)
        if any(label.key in self._placements or label.tracklet not in self._splitter for label in step.added):
            self._placements = place(list(self.history.labels_ever.values()), self._splitter)
        else:  # new labels on present tracklets, as in every submit
            self._placements |= {label.key: {label.tracklet: label.anchors} for label in step.added}
        self._forget_cached()

    def _forget_cached(self) -> None:
        for cached in ("placed", "labels"):
            vars(self).pop(cached, None)
