"""Merging what Label Studio reports into the match's labels. Reports may be late, repeated or out of order."""

import logging
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from teamsheet.label_config import Annotation
from teamsheet.match import Label, Match, Roster, TeamsheetError
from teamsheet.match.labels import NOT_PLAYERS

_CLOCKS_DIFFER_SECONDS = 5

log = logging.getLogger(__name__)


class Ledger:
    def __init__(self, match: Match, roster: Roster) -> None:
        self._match, self._answers = match, {*roster.ids, *NOT_PLAYERS}
        self._saved = match.read_labels()
        self._linked = {label.annotation: label for label in self._saved if label.annotation is not None}
        self._unlinked = [label for label in self._saved if label.annotation is None]
        self._deleted: dict[int, float] = {}
        """By annotation, when it went. A wiped or restored database gives the same ids out again, but later."""

    @property
    def labels(self) -> list[Label]:
        return [*self._unlinked, *self._linked.values()]

    def save(self) -> None:
        if (labels := self.labels) != self._saved:
            self._match.write_labels(labels)
            self._saved = labels

    def record(self, annotations: Iterable[Annotation], tracklets: Mapping[int, int], bulk: bool = False) -> None:
        """Take in new and changed annotations. `tracklets` has the tracklet of each task."""
        for annotation in annotations:
            is_deleted = annotation.created_at.timestamp() <= self._deleted.get(annotation.id, 0)
            if is_deleted or annotation.task not in tracklets:
                continue
            if annotation.answer not in self._answers:
                log.warning("Task %d is labelled %r, who is not on the roster.", annotation.task, annotation.answer)
                continue
            if (known := self._linked.get(annotation.id)) and known.tracklet != tracklets[annotation.task]:
                self.forget([annotation.id])
            with suppress(TeamsheetError):  # a task that somebody added, with no tracklet of this match
                self._linked[annotation.id] = self._merged(annotation, tracklets[annotation.task], bulk)

    def delete(self, annotations: Iterable[int]) -> None:
        for annotation in annotations:
            self._linked.pop(annotation, None)
            self._deleted[annotation] = time.time() + _CLOCKS_DIFFER_SECONDS

    def forget(self, annotations: Iterable[int]) -> None:
        """Label Studio has lost these. Their labels stay, to go up again."""
        self._unlinked += [replace(self._linked.pop(id), annotation=None) for id in annotations if id in self._linked]

    def unlink(self, tracklets: Iterable[int]) -> None:
        """These tracklets' tasks are gone, but their labels stay and go up again with new tasks."""
        gone = set(tracklets)
        self.forget([annotation for annotation, label in self._linked.items() if label.tracklet in gone])

    def _merged(self, annotation: Annotation, tracklet: int, bulk: bool) -> Label:
        changed, answer = annotation.updated_at.timestamp(), annotation.answer
        known = self._linked.get(annotation.id)
        if known is None and not annotation.was_edited and annotation.lead_time is None:
            known = next((x for x in self._unlinked if (x.tracklet, x.answer) == (tracklet, answer)), None)
            if known:  # our own upload, which keeps its time and origin
                self._unlinked.remove(known)
                return replace(known, annotation=annotation.id)
        if known and (changed <= known.time or (answer == known.answer and not annotation.was_edited)):
            return known
        return Label(
            tracklet,
            answer,
            changed,
            self._match.anchors(tracklet),
            annotator=str(annotation.completed_by or ""),
            origin="bulk" if known is None and (bulk or annotation.is_bulk_accept) else "person",
            annotation=annotation.id,
        )
