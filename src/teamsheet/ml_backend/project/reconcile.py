"""Bringing the history and Label Studio's annotations into step, since webhooks get lost and steps get undone."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime

from teamsheet.base.progress import Progress
from teamsheet.ml_backend.project.label_store import LabelStore
from teamsheet.ml_backend.project.match_state import MatchState
from teamsheet.ml_backend.project.studio import Studio, StudioError
from teamsheet.ml_backend.project.tasks import Project

YIELD_SECONDS = 0.001
"""Long work sleeps this long between two steps, so that a waiting label can take the lock."""
_QUICK_TRIES = 3
"""Annotators at work can make the counts differ for a moment, and listing every annotation is slow."""
_ONE_BY_ONE = 10
"""How many annotations one step writes, each with its own request. A label has to wait for the step under way."""
_TASKS_CLEARED_AT_ONCE = 200


def push_all(push: Callable[[], int], progress: Progress) -> None:
    """Call `push` until no annotation is left to write."""
    total = left = push()
    while left:
        progress("Updating annotations", max(total - left, 0), total)
        time.sleep(YIELD_SECONDS)
        left = push()


@dataclass(eq=False)
class Reconciler:
    """One thread at a time may call `fetch` or `push`."""

    project: Project
    store: LabelStore
    lock: AbstractContextManager[object] = field(default_factory=threading.Lock)
    """Guards the label store and `_heard`. It is never held while Label Studio may be sending a webhook."""
    _heard: list[tuple[datetime, list[int]]] = field(default_factory=list)
    """The time of each bulk accept that a webhook brought, and those of its tasks that had annotations before."""

    @classmethod
    def fetched(cls, studio: Studio, state: MatchState) -> Reconciler | None:
        """For a match that no backend serves, with its labels fetched. None if the server has no project for it."""
        project = Project.find(studio, state.record)
        if project is None:
            return None
        project.read_tasks(state.match)
        reconciler = cls(project, LabelStore(state))
        reconciler.fetch()
        return reconciler

    def hear_of_accept(self, at: datetime, tasks: Collection[int]) -> None:
        """A webhook is bringing a bulk accept that changed these tasks at this time, so they need not be listed."""
        annotated = {seen.tracklet for seen in self.store.seen.values()}
        self._heard.append((at, [task for task in tasks if self.project.tracklets.get(task) in annotated]))

    def fetch(self) -> None:
        """Take in what has changed in Label Studio since the last fetch. It changes nothing there."""
        since = self.store.state.record.fetched_to
        if since is None or self.project.has_gone_back(since) or not self._fetch_changes():
            self._fetch_everything()
            if not self._fetch_changes():
                raise StudioError(f"Label Studio at {self.project.studio.url} does not list all of its annotations.")
        with self.lock:
            self.store.end_deletion()

    def push(self) -> int:
        """Take one short step towards showing the history's labels. Returns how many differed before it."""
        tasks = self.project.tasks_by_tracklet()
        with self.lock:
            seen, obsolete = dict(self.store.seen), self.store.obsolete
            unshown = [label for label in self.store.unshown.values() if label.tracklet in tasks]
        edited = {id: each.editor for id, each in seen.items() if each.editor is not None}
        if obsolete:
            by_task = defaultdict(set)
            for id, each in seen.items():
                by_task[tasks.get(each.tracklet or 0)].add(id)
            deleted = self._delete(obsolete, {task: ids for task, ids in by_task.items() if task})
            with self.lock:
                self.store.delete(deleted)
        else:
            made = [self.project.credit(id, user) for id, user in list(edited.items())[:_ONE_BY_ONE]]
            made += [self.project.annotate(tasks[label.tracklet], label) for label in unshown[:_ONE_BY_ONE]]
            with self.lock:
                self.store.take_in(made, self.project)
        with self.lock:
            self.store.save()
        return len(obsolete) + len(unshown) + len(edited)

    def _delete(self, obsolete: list[int], by_task: dict[int, set[int]]) -> list[int]:
        """Some of these annotations. Clearing whole tasks takes one request for many."""
        going = set(obsolete)
        emptied = [task for task, ids in by_task.items() if ids <= going][:_TASKS_CLEARED_AT_ONCE]
        if len(emptied) > _ONE_BY_ONE:
            self.project.act("delete_tasks_annotations", emptied)
            return [id for task in emptied for id in by_task[task]]
        for id in obsolete[:_ONE_BY_ONE]:
            self.project.delete_annotation(id)
        return obsolete[:_ONE_BY_ONE]

    def _fetch_changes(self) -> bool:
        """List only the tasks that have changed. Returns whether the count of annotations then agrees."""
        for _ in range(_QUICK_TRIES):
            before, heard, since = self.project.summary(), list(self._heard), self.store.state.record.fetched_to
            tasks = self.project.annotated(since.time if since else None, but_not_at=[at for at, _ in heard])
            tasks += self.project.tasks([task for _, rechecked in heard for task in rechecked])
            with self.lock:
                self.store.take_in([each for task in tasks for each in task.annotations], self.project)
                count = len(self.store.seen)
                if tasks or heard:  # an empty reply may be a fault, and asking again from the same time costs no more
                    self.store.state.record.fetched_to = before.latest
                self.store.save()
                self._heard = [each for each in self._heard if before.latest is None or each[0] > before.latest.time]
            if before.annotations <= count <= self.project.summary().annotations:
                return True
        return False

    def _fetch_everything(self) -> None:
        """A label goes only if Label Studio confirms that its annotation is gone, and that its task has changed since.

        So an empty or partial reply erases nothing, and nor does a database from an older backup.
        """
        with self.lock:
            known = dict(self.store.seen)
        before, listed = self.project.summary(), self.project.annotated()
        tasks = self.project.tasks_by_tracklet()
        present = {annotation.id for task in listed for annotation in task.annotations}
        absent = {id: tasks.get(seen.tracklet or 0, 0) for id, seen in known.items() if id not in present}
        checked = {task.id: task for task in self.project.tasks(sorted(set(absent.values()) - {0}))}
        found = {annotation.id: annotation for task in (*listed, *checked.values()) for annotation in task.annotations}
        gone = [id for id in absent if id not in found]
        deleted = [id for id in gone if absent[id] in checked and checked[absent[id]].version > known[id].version]
        with self.lock:
            places = self.store.forget(deleted, deleted=True)
            self.store.forget(gone)
            self.store.take_in(found.values(), self.project)
            self.store.remove(places)  # last, so that a plain `undo` brings them back
            is_complete = len(found) >= before.annotations  # otherwise the next fetch lists everything again
            self.store.state.record.fetched_to = before.latest if is_complete else None
            self.store.save()
