"""Applying the history to the current tracklets. Only here is the user's work combined with what was computed."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property

from teamsheet.match.computed.splits import Splitter
from teamsheet.match.work.history import History, Step, StepKind
from teamsheet.match.work.labels import Label, LabelKey, parts_called_for
from teamsheet.match.work.placement import Placement, place
from teamsheet.match.work.roster import Roster

Place = tuple[LabelKey, int]
"""The key of a label in the history, and the id of one tracklet that the label applies to."""


class Work:
    """The labels as they apply to the match's current tracklets. Its methods record changes in the history."""

    def __init__(self, history: History, splitter: Splitter) -> None:
        self.history = history
        self.apply_to(splitter)

    def apply_to(self, splitter: Splitter) -> None:
        self._splitter = splitter
        # Deleted labels are placed too, so that a label on a part stays there after the "mixed" label is deleted.
        self._placements = place(list(self.history.labels_ever.values()), splitter)
        self._forget_cached()

    @property
    def roster(self) -> Roster | None:
        return self.history.roster

    @cached_property
    def placed(self) -> dict[Place, Label]:
        """Each label on each of its tracklets. After preprocessing again, a label can be on several or on none."""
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
        """The labels that match no current tracklet, or whose player is not on the roster. They are kept for later."""
        return [label for label in self.history.labels.values() if not self.placement(label)]

    @property
    def parts(self) -> frozenset[int]:
        """The parts of the tracklets that the labels split."""
        return parts_called_for(self.labels, self._splitter)

    def placement(self, label: Label) -> Placement:
        return self._placements[label.key] if self.is_answer(label.answer) else {}

    def is_answer(self, answer: str) -> bool:
        return self.roster is None or answer in self.roster.answers

    def change(
        self, kind: StepKind, added: Collection[Label] = (), removed: Iterable[Place] = (), continues: str | None = None
    ) -> str | None:
        """Record the added and removed labels as one step and return its id. If nothing changes, return `continues`."""
        step = self.step(kind, added, removed, continues)
        if step is None:
            return continues
        self.take(step)
        return continues or step.id

    def step(
        self, kind: StepKind, added: Collection[Label], removed: Iterable[Place], continues: str | None = None
    ) -> Step | None:
        """The step that adds and removes these labels, or None if nothing would change.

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
            return None
        step = Step(kind=kind, removed=tuple(gone), added=(*remains, *added), continues=continues)
        latest = max(added, key=lambda label: label.time, default=None)
        return step.model_copy(update={"time": latest.time, "by": latest.annotator}) if latest else step

    def set_roster(self, roster: Roster) -> None:
        self.history.set_roster(roster)
        self._forget_cached()

    def take(self, step: Step) -> None:
        self.history.append(step)
        if any(label.key in self._placements or label.tracklet not in self._splitter for label in step.added):
            self.apply_to(self._splitter)
        else:  # new labels on present tracklets, as in every submit
            self._placements |= {label.key: {label.tracklet: label.anchors} for label in step.added}
        self._forget_cached()

    def _forget_cached(self) -> None:
        for cached in ("placed", "labels"):
            vars(self).pop(cached, None)
