"""Turning what Label Studio reports into steps of the history. Reports may be late, repeated or out of order."""

import logging
import shlex
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from teamsheet.label_config import Annotation
from teamsheet.match import SKIPPED, Label
from teamsheet.match.work.current import Place
from teamsheet.match.work.labels import ACCEPT_GAP_SECONDS, Anchor, accepted_together
from teamsheet.ml_backend.project.match_state import MatchState
from teamsheet.ml_backend.project.record import FormerTasks, Seen
from teamsheet.ml_backend.project.tasks import Project

_CLOCKS_DIFFER_SECONDS = 5
"""The difference that is allowed between this machine's clock and the server's. Set by hand."""

log = logging.getLogger(__name__)
Assess = Callable[[Sequence[Label], Sequence[Label]], list[Label]]
"""Takes the labels from before a bulk accept and its own, and returns the latter with the model's confidence."""


@dataclass(frozen=True)
class _BulkAccept:
    """The latest bulk accept, of which more may be reported."""

    step: str | None
    time: float
    """All its labels get this time, so that the surer one wins where two of them conflict."""
    since: float
    until: float
    """Its annotations were made between these."""


class LabelStore:
    """Knows which annotation stands for which label. One thread at a time may use it."""

    def __init__(self, state: MatchState, assess: Assess | None = None) -> None:
        self.state, self.work, self._assess = state, state.work, assess
        self._deleted: dict[int, float] = {}
        """By annotation, a time after it was made. Label Studio can give its id out again, but only later."""
        self._former: FormerTasks | None = None
        self._is_saved = True
        self._accept_under_way = _BulkAccept(None, 0, 0, 0)
        self._deletion: str | None = None
        """The step of a mass deletion, while more of it is yet to be reported."""
        for id, seen in list(self.seen.items()):
            is_lost = seen.label is not None and seen.label not in self.work.history.labels_ever
            if is_lost or (
                seen.label is None and seen.tracklet is not None
            ):  # so that the next fetch takes it in again
                del self.seen[id]

    @property
    def seen(self) -> dict[int, Seen]:
        return self.state.record.annotations

    @property
    def obsolete(self) -> list[int]:
        """The annotations whose labels have been taken back."""
        placed = self.work.placed
        return [id for id, seen in self.seen.items() if seen.label and (seen.label, seen.tracklet) not in placed]

    @property
    def unshown(self) -> dict[Place, Label]:
        """The labels that have no annotation."""
        shown = {(seen.label, seen.tracklet) for seen in self.seen.values()}
        return {place: label for place, label in self.work.placed.items() if place not in shown}

    def save(self) -> None:
        """The history is always saved. This saves which annotations it has taken in."""
        if not self._is_saved:
            self.state.save_record()
            self._is_saved = True

    def take_in(self, annotations: Iterable[Annotation], project: Project, accepted_at: datetime | None = None) -> None:
        """Each new or changed answer becomes a step, and so does each bulk accept.

        A webhook of a bulk accept gives the time at which that was complete, the same in each of its parts.
        """
        news = {a.id: a for a in sorted(annotations, key=lambda a: a.version) if self._is_news(a, project)}
        waiting = defaultdict(list)
        for place, label in self.unshown.items() if any(a.lead_time is None for a in news.values()) else ():
            waiting[label.tracklet, label.answer].append((place, label))

        accepted: list[tuple[Annotation, Label]] = []
        for annotation in news.values():
            tracklet = project.tracklets.get(annotation.task)
            anchors = None if tracklet is None else self._anchors(tracklet)
            if tracklet is None or anchors is None or not self.work.is_answer(annotation.answer):
                self._note(annotation, None, tracklet)
            elif annotation.id not in self.seen and (
                shown := _shown_by(annotation, waiting[tracklet, annotation.answer])
            ):
                self._note(annotation, shown, tracklet)
            else:
                label = Label(tracklet, annotation.answer, annotation.version, anchors, project.user(annotation.author))
                if annotation.id not in self.seen and annotation.is_bulk_accept:
                    accepted.append((annotation, replace(label, origin="bulk")))
                else:
                    self._accept(accepted, accepted_at)
                    self._answer(annotation, label)
        self._accept(accepted, accepted_at)

    def delete(self, annotations: Iterable[int], left: int | None = None) -> None:
        """Somebody has deleted these annotations. `left` is how many the project has now, if that is known."""
        places = self.forget(annotations, deleted=True)
        self.remove(places, is_complete=left is None or len(self.seen) <= left)

    def forget(self, annotations: Iterable[int], deleted: bool = False) -> list[Place]:
        """These annotations are gone. Unless their labels, which are returned, are removed, those go up again."""
        places = []
        for id in annotations:
            seen, self._is_saved = self.seen.pop(id, None), False
            if deleted:
                self._deleted[id] = (
                    seen.version if seen else self._deleted.get(id, time.time() + _CLOCKS_DIFFER_SECONDS)
                )
            if seen and seen.label and seen.tracklet is not None:
                places.append((seen.label, seen.tracklet))
        return places

    def end_deletion(self) -> None:
        """The project has every annotation that is recorded here, so no more of a mass deletion is to come."""
        if self._deletion:
            self.remove(())

    def remove(self, places: Iterable[Place], is_complete: bool = True) -> None:
        """Delete these labels as one step, except those that another annotation still stands for."""
        shown, history = {(seen.label, seen.tracklet) for seen in self.seen.values()}, self.work.history
        is_current = self.state.record.match == self.state.match.manifest.id
        gone = [place for place in places if place not in shown and (place in self.work.placed or not is_current)]
        step = self.work.change("delete", removed=gone, continues=self._deletion)
        self._deletion, number = None if is_complete else step, history.number_of(step)
        if is_complete and number and (count := len(history.steps[number - 1].removed)) > 1:
            command = f"teamsheet undo {shlex.quote(str(self.state.match.folder))} {number}"
            log.warning("%d labels were deleted in Label Studio. To bring them back: %s", count, command)

    def _is_news(self, annotation: Annotation, project: Project) -> bool:
        made, seen = annotation.created_at.timestamp(), self.seen.get(annotation.id)
        if made <= self._deleted.get(annotation.id, 0):
            return False
        if seen and (made > seen.version or seen.tracklet != project.tracklets.get(annotation.task)):
            self.forget([annotation.id])  # a restored database has given its id to another annotation
            return True
        return seen is None or annotation.version > seen.version

    def _answer(self, annotation: Annotation, label: Label) -> None:
        seen, history = self.seen.get(annotation.id), self.work.history
        place = (seen.label, label.tracklet) if seen and seen.label else None
        is_renamed = seen is not None and seen.editor is not None and seen.editor == annotation.completed_by
        if seen and place and seen.answer == label.answer and (is_renamed or not annotation.was_edited):
            self._note(annotation, place, label.tracklet)
            return
        if label.key not in history.labels_ever:  # it is there if the project record was not saved after the step
            old = history.labels.get(place[0]) if place else None
            is_disputed = old is not None and _disputes(label, old, annotation.author)
            own = (other for other in self.work.labels if other.tracklet == label.tracklet)
            label = replace(label, confirmed=label.answer != SKIPPED and any(x.answer == label.answer for x in own))
            self.work.change("label", [label], [place] if place and not is_disputed else [])
        editor = annotation.author if annotation.author != annotation.completed_by else None
        self._note(annotation, (label.key, label.tracklet), label.tracklet, editor)

    def _accept(self, accepted: list[tuple[Annotation, Label]], accepted_at: datetime | None) -> None:
        """Make a step of each bulk accept among these. It empties the list."""
        annotations = defaultdict(list)
        for annotation, label in accepted:
            annotations[label.key].append(annotation)
        for group in accepted_together(label for _, label in accepted):
            first, last, accept = group[0].time, group[-1].time, self._accept_under_way
            if first > accept.until or last < accept.since - ACCEPT_GAP_SECONDS:
                accept = _BulkAccept(None, last, first, last)
            labels = [replace(label, time=accept.time) for label in group]
            if self._assess:
                labels = self._assess([x for x in self.work.labels if x.time != accept.time], labels)
            step = self.work.change("accept", dict.fromkeys(labels), continues=accept.step)
            until = accepted_at.timestamp() if accepted_at else max(accept.until, last + ACCEPT_GAP_SECONDS)
            self._accept_under_way = _BulkAccept(step, accept.time, min(accept.since, first), until)
            for original, label in zip(group, labels, strict=True):
                for annotation in annotations[original.key]:
                    self._note(annotation, (label.key, label.tracklet), label.tracklet)
        accepted.clear()

    def _note(
        self, annotation: Annotation, place: Place | None, tracklet: int | None, editor: int | None = None
    ) -> None:
        self._is_saved = False
        self.seen[annotation.id] = Seen(
            label=place[0] if place else None,
            tracklet=tracklet,
            answer=annotation.answer,
            version=annotation.version,
            editor=editor,
        )

    def _anchors(self, tracklet: int) -> tuple[Anchor, ...] | None:
        """None if it is not known whom this tracklet's task shows."""
        match, record = self.state.match, self.state.record
        if record.match == match.manifest.id:
            return match.anchors(tracklet) if tracklet in match.splitter else None
        self._former = self._former or FormerTasks.read(match.folder, record)
        return self._former.anchors.get(tracklet)


def _shown_by(annotation: Annotation, waiting: list[tuple[Place, Label]]) -> Place | None:
    """If we uploaded this annotation for one of the waiting labels, take that out. Our uploads have no lead time."""
    for place, label in waiting if annotation.lead_time is None and not annotation.was_edited else ():
        if label.origin == "bulk" or not annotation.is_bulk_accept:
            waiting.remove((place, label))
            return place
    return None


def _disputes(new: Label, old: Label, user: int | None) -> bool:
    """Whether one person has changed another's answer. Both then count, and the two conflict."""
    is_anothers = old.origin == "person" and old.annotator not in ("", new.annotator, str(user))
    return is_anothers and old.answer not in (new.answer, SKIPPED)
