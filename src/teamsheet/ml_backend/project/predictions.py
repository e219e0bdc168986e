"""The one prediction that each task keeps in Label Studio.

Its score is the confidence, except on the next questions. Label Studio serves the lowest score first, so those
get negative scores, lower with each label. A prediction is changed in place unless `sync` is in a hurry: if
one is deleted while a screen shows it, that screen's submit fails.
"""

import logging
import math
import time
from collections.abc import Callable, Collection, Sequence
from typing import Any

from teamsheet.label_config import read_answer, to_result
from teamsheet.match import Naming
from teamsheet.ml_backend.project.connection import TITLE
from teamsheet.ml_backend.project.studio import IMPORT_FLAG, StudioError
from teamsheet.ml_backend.project.tasks import Project

SCORE_TOLERANCE = 0.1
IN_PLACE_BACKLOG = 300
"""Changing in place does a few dozen a second. `sync` deletes and imports a longer backlog in batches."""
_IMPORT_BATCH, _REPLACE_BATCH, _IN_PLACE_BATCH = 500, 100, 10
"""How many predictions one step writes in each way. A label has to wait for the step that is under way."""
SLOW_IMPORT_SECONDS = 4

log = logging.getLogger(__name__)
Stored = tuple[str, float]
"""An answer and a score."""


class StoredPredictions:
    """Mirrors what Label Studio has, so that only changed tasks are written. Everything is by task."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._ids: dict[int, list[int]] = {}
        """Oldest first. A task is left out if Label Studio must be asked."""
        self._stored: dict[int, Stored] = {}
        self._untidy: set[int] = set()
        """With a second prediction, or with one that was pulled live."""
        self._questions: dict[int, float] = {}
        self._named: dict[int, Stored] = {}
        self._unchecked: set[int] = set()
        """All that may be out of date, so that an idle backend has nothing to look through."""
        self._imports_quickly = True
        self.reload()
        self._lowest = min([0.0, *(score for _, score in self._stored.values() if score < 0)])

    @property
    def count(self) -> int:
        """How many tasks are thought to have one."""
        return len(self._stored.copy().keys() & self._project.tracklets.keys())

    def reload(self) -> None:
        """Ask Label Studio what it has, since it sends no webhook when a prediction is changed or deleted."""
        self._stored = {}
        self._load(self._project.tracklets, project=self._project.id)

    def aim_at(self, naming: Naming) -> None:
        guesses = zip(naming.guesses.tolist(), naming.confidences.round(3).tolist(), strict=True)
        by_tracklet = dict(zip(naming.ids.tolist(), guesses, strict=True))
        self._named = {task: by_tracklet[t] for task, t in self._project.tracklets.items() if t in by_tracklet}
        self._questions, self._unchecked = {}, set(self._named)

    def pulled(self, task: int) -> None:
        """Label Studio is storing a live prediction for this task."""
        self._untidy.add(task)

    def ask(self, tasks: Sequence[int], at_once: Sequence[int]) -> None:
        """Make these the next questions. Those in `at_once` are written now, and the rest with the backlog."""
        self._lowest = math.floor(self._lowest) - 1
        self._questions = {task: self._lowest + rank / len(tasks) for rank, task in enumerate(tasks)}
        self._unchecked.update(tasks)
        for task in at_once:
            self._write(task)

    def backlog(self) -> list[int]:
        """The tasks that are out of date: the questions, former questions, then the surest names."""
        self._unchecked = {task for task in self._unchecked if task in self._named and not self._is_current(task)}
        return sorted(
            self._unchecked | {task for task in self._untidy.copy() if task in self._named},
            key=lambda t: (self._questions.get(t, 0), self._stored.get(t, ("", 0))[1] >= 0, -self._named[t][1], t),
        )

    def catch_up(self, backlog: list[int], on_screen: Collection[int], is_busy: Callable[[], bool]) -> None:
        """Work off a small part of the backlog. It stops early once `is_busy` says that an annotator is waiting."""
        importable = self._importable(backlog, on_screen)
        if empty := [task for task in importable if self._ids.get(task) == [] and task not in self._untidy]:
            self._import(empty[:_IMPORT_BATCH])
            return
        for task in backlog[:_IN_PLACE_BATCH]:
            if is_busy():
                return
            self._tidy(task)
            self._write(task)

    def catch_up_quickly(self, backlog: list[int], on_screen: Collection[int]) -> None:
        """The same, but a long backlog is deleted and imported again, which is quicker than changing it in place."""
        stored = [task for task in self._importable(backlog, on_screen) if self._ids.get(task) != []]
        if len(stored) > IN_PLACE_BACKLOG and backlog[0] == stored[0]:
            self._replace(stored[:_REPLACE_BATCH])
        else:
            self.catch_up(backlog, on_screen, is_busy=lambda: False)

    def _importable(self, backlog: list[int], on_screen: Collection[int]) -> list[int]:
        return [t for t in backlog if self._imports_quickly and t not in self._questions and t not in on_screen]

    def _wanted(self, task: int) -> Stored:
        answer, confidence = self._named[task]
        return answer, self._questions.get(task, confidence)

    def _is_current(self, task: int) -> bool:
        (answer, score), (stored_answer, stored_score) = self._wanted(task), self._stored.get(task, ("", 0))
        return answer == stored_answer and abs(score - stored_score) <= (
            SCORE_TOLERANCE if min(score, stored_score) >= 0 else 1e-6
        )

    def _load(self, tasks: Collection[int], **query: int) -> None:
        found = self._project.studio.get("api/predictions/", **query).json()
        self._ids.update({task: [] for task in tasks})
        self._unchecked.update(tasks)
        for prediction in sorted(found, key=lambda prediction: prediction["id"]):
            task, ours = prediction["task"], prediction["model_version"] == TITLE
            self._ids.setdefault(task, []).append(prediction["id"])
            self._stored[task] = read_answer(prediction["result"]) if ours else "", prediction["score"] or 0
            if len(self._ids[task]) > 1:
                self._untidy.add(task)

    def _tidy(self, task: int) -> None:
        """Keep the newest, which is the one that a screen would be showing."""
        if task in self._untidy:
            self._load([task], task=task)
            with self._project.studio.talking() as client:
                while len(self._ids[task]) > 1:
                    client.predictions.delete(self._ids[task].pop(0))
            self._untidy.discard(task)

    def _body(self, task: int) -> dict[str, Any]:
        answer, score = self._wanted(task)
        return {"task": task, "result": to_result(answer), "score": score, "model_version": TITLE}

    def _write(self, task: int) -> None:
        if task not in self._ids:
            self._load([task], task=task)
        ids = self._ids.pop(task)  # unknown again, should the request fail
        try:
            with self._project.studio.talking() as client:
                if ids:
                    client.predictions.update(ids[-1], **self._body(task))
                else:
                    ids.append(client.predictions.create(project=self._project.id, **self._body(task)).id)
        except StudioError as error:
            if error.status != 404 or not ids:
                raise
            self._write(task)  # somebody deleted it
        else:
            self._ids[task], self._stored[task] = ids, self._wanted(task)

    def _import(self, tasks: list[int]) -> None:
        bodies: list[Any] = list(map(self._body, tasks))
        for task in tasks:
            self._ids.pop(task, None)  # an import does not tell the ids
        started = time.monotonic()
        with self._project.studio.talking() as client:
            client.projects.import_predictions(self._project.id, request=bodies)
        if time.monotonic() - started > SLOW_IMPORT_SECONDS and not self._project.studio.embedded:
            self._imports_quickly = False
            log.warning(
                "Importing predictions holds Label Studio up, so they now go one by one. Start it with %s=true.",
                IMPORT_FLAG,
            )
        self._stored |= {task: self._wanted(task) for task in tasks}

    def _replace(self, tasks: list[int]) -> None:
        self._project.act("delete_tasks_predictions", tasks)
        self._untidy.difference_update(tasks)
        self._import(tasks)
