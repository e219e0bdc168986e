"""The one prediction that each task keeps in Label Studio.

Its score is the model's confidence, except on the tasks to be asked next. Label Studio serves the lowest score first,
so those get negative scores, and each new set of questions gets lower ones than the last.

Predictions are updated in place, because a submit fails if the prediction on its screen has been deleted. Only `sync`
deletes and imports them again, and only if the backlog is long.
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
"""A stored confidence is not rewritten while it is within this much of the current one. Set by hand."""
IN_PLACE_BACKLOG = 300
"""The longest backlog that `sync` updates in place, at a few dozen a second. It replaces a longer one in batches."""
_IMPORT_BATCH, _REPLACE_BATCH, _IN_PLACE_BATCH = 500, 100, 10
"""How many predictions one step imports, replaces or updates in place. A new label waits for the step to end."""
SLOW_IMPORT_SECONDS = 4
"""If an import takes longer than this on an existing server, predictions are written one by one. Set by hand."""

log = logging.getLogger(__name__)
Stored = tuple[str, float]
"""An answer and a score."""


class StoredPredictions:
    """Tracks which predictions Label Studio has, so that only changed ones are written. All keys are task ids."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._ids: dict[int, list[int]] = {}
        """The ids of each task's predictions, oldest first. A task is missing if its ids have to be fetched."""
        self._stored: dict[int, Stored] = {}
        self._duplicated: set[int] = set()
        """The tasks that have several predictions, or may have because Label Studio has called /predict for them."""
        self._questions: dict[int, float] = {}
        """The negative score of each task that is to be asked next."""
        self._guesses: dict[int, Stored] = {}
        """The model's current answer and confidence for each task."""
        self._by_tracklet: dict[int, Stored] = {}
        self._unchecked: set[int] = set()
        """The tasks that may be out of date. Only these are compared, so that an idle backend does no work."""
        self._imports_quickly = True
        self.reload()
        self._lowest = min([0.0, *(score for _, score in self._stored.values() if score < 0)])

    @property
    def count(self) -> int:
        """How many tasks are thought to have a prediction."""
        return len(self._stored.copy().keys() & self._project.tracklets.keys())

    def reload(self) -> None:
        """Ask Label Studio what it has, since it sends no webhook when a prediction is changed or deleted."""
        self._stored = {}
        self._load(self._project.tracklets, project=self._project.id)

    def aim_at(self, naming: Naming) -> None:
        """Make this naming's guesses the predictions that the tasks should have. It writes nothing yet."""
        guesses = zip(naming.guesses.tolist(), naming.confidences.round(3).tolist(), strict=True)
        by_tracklet = self._by_tracklet = dict(zip(naming.ids.tolist(), guesses, strict=True))
        self._guesses = {task: by_tracklet[t] for task, t in self._project.tracklets.items() if t in by_tracklet}
        self._questions, self._unchecked = {}, set(self._guesses)

    def add(self, tasks: Collection[int]) -> None:
        """These tasks have been made since `aim_at`, and have no prediction."""
        self._ids |= {task: [] for task in tasks}
        self._guesses |= {task: self._by_tracklet[self._project.tracklets[task]] for task in tasks}
        self._unchecked.update(tasks)

    def pulled(self, task: int) -> None:
        """Note that Label Studio has called /predict for this task, and so will store another prediction for it."""
        self._duplicated.add(task)

    def ask(self, tasks: Sequence[int], at_once: Sequence[int]) -> None:
        """Make these the next questions. Those in `at_once` are written now, and the rest with the backlog."""
        self._lowest = math.floor(self._lowest) - 1
        self._questions = {task: self._lowest + rank / len(tasks) for rank, task in enumerate(tasks)}
        self._unchecked.update(tasks)
        for task in at_once:
            self._write(task)

    def refresh(self, task: int) -> None:
        """Leave the task with one prediction, a current one. No screen may be showing it."""
        self._delete_duplicates(task)
        self._write(task)

    def backlog(self) -> list[int]:
        """The out-of-date tasks: first the questions, then former questions, then the rest by falling confidence."""
        self._unchecked = {task for task in self._unchecked if task in self._guesses and not self._is_current(task)}
        return sorted(
            self._unchecked | {task for task in self._duplicated.copy() if task in self._guesses},
            key=lambda t: (self._questions.get(t, 0), self._stored.get(t, ("", 0))[1] >= 0, -self._guesses[t][1], t),
        )

    def catch_up(self, backlog: list[int], on_screen: Collection[int], is_busy: Callable[[], bool]) -> None:
        """Write a small part of the backlog. It stops early once `is_busy` says that an annotator is waiting."""
        importable = self._importable(backlog, on_screen)
        if empty := [task for task in importable if self._ids.get(task) == [] and task not in self._duplicated]:
            self._import(empty[:_IMPORT_BATCH])
            return
        for task in backlog[:_IN_PLACE_BATCH]:
            if is_busy():
                return
            self.refresh(task)

    def catch_up_quickly(self, backlog: list[int], on_screen: Collection[int]) -> None:
        """Like `catch_up`, but a long backlog is deleted and imported again, which is quicker."""
        stored = [task for task in self._importable(backlog, on_screen) if self._ids.get(task) != []]
        if len(stored) > IN_PLACE_BACKLOG and backlog[0] == stored[0]:
            self._replace(stored[:_REPLACE_BATCH])
        else:
            self.catch_up(backlog, on_screen, is_busy=lambda: False)

    def _importable(self, backlog: list[int], on_screen: Collection[int]) -> list[int]:
        return [t for t in backlog if self._imports_quickly and t not in self._questions and t not in on_screen]

    def _wanted(self, task: int) -> Stored:
        answer, confidence = self._guesses[task]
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
                self._duplicated.add(task)

    def _delete_duplicates(self, task: int) -> None:
        """Delete all of a task's predictions but the newest, which is the one that a screen would be showing."""
        if task in self._duplicated:
            self._load([task], task=task)
            with self._project.studio.talking() as client:
                while len(self._ids[task]) > 1:
                    client.predictions.delete(self._ids[task].pop(0))
            self._duplicated.discard(task)

    def _body(self, task: int) -> dict[str, Any]:
        answer, score = self._wanted(task)
        return {"task": task, "result": to_result(answer), "score": score, "model_version": TITLE}

    def _write(self, task: int) -> None:
        if task not in self._ids:
            self._load([task], task=task)
        ids = self._ids.pop(task)  # if the request fails, the ids have to be fetched again
        try:
            with self._project.studio.talking() as client:
                if ids:
                    client.predictions.update(ids[-1], **self._body(task))
                else:
                    ids.append(client.predictions.create(project=self._project.id, **self._body(task)).id)
        except StudioError as error:
            if error.status != 404 or not ids:
                raise
            self._write(task)  # somebody has deleted the prediction, so fetch the ids and try again
        else:
            self._ids[task], self._stored[task] = ids, self._wanted(task)

    def _import(self, tasks: list[int]) -> None:
        bodies: list[Any] = list(map(self._body, tasks))
        for task in tasks:
            self._ids.pop(task, None)  # an import does not return the new ids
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
        self._duplicated.difference_update(tasks)
        self._import(tasks)
