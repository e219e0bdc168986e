"""The one prediction that each task keeps in Label Studio.

Its score is the confidence, except on the next questions. Label Studio serves the lowest score first, so those
get negative scores, lower with each label. A prediction is changed in place wherever that is affordable: if
one is deleted while a screen shows it, that screen's submit fails.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from teamsheet.label_config import read_answer, to_result
from teamsheet.match import Naming
from teamsheet.match.arrays import Ints
from teamsheet.ml_backend.project import TITLE, Project
from teamsheet.ml_backend.studio import StudioError

SCORE_TOLERANCE = 0.1
IN_PLACE_BACKLOG = 300
"""Changing in place does about twenty a second. A longer backlog is deleted and imported in batches."""
BATCH = 100


class StoredPredictions:
    """Mirrors what Label Studio has, so that only changed tasks are written. One row a tracklet."""

    def __init__(self, project: Project) -> None:
        self._project, tracklets = project, project.match.tracklets
        self.tasks = np.zeros(len(tracklets), np.int64)
        self.tasks[np.searchsorted(tracklets.ids, list(project.tracklets.values()))] = list(project.tracklets)
        self._rows = {task: row for row, task in enumerate(self.tasks.tolist())}
        self._ids: dict[int, list[int]] = {}
        """Each row's predictions, oldest first. A row is left out if Label Studio must be asked."""
        self._answers = np.full(len(tracklets), "", object)
        self._scores = np.full(len(tracklets), np.nan)
        self._untidy: set[int] = set()
        """Rows with a second prediction, or with one that was pulled live."""
        self._questions: dict[int, float] = {}
        self._load(range(len(tracklets)), project=project.id)
        self._lowest = min(0.0, float(np.nanmin(self._scores, initial=0)))

    def pulled(self, row: int) -> None:
        """Label Studio is storing a live prediction for this row."""
        self._untidy.add(row)

    def ask(self, rows: Sequence[int], naming: Naming, at_once: int) -> None:
        """Make these the next questions. The first `at_once` are written now, and the rest with the backlog."""
        self._lowest = np.floor(self._lowest) - 1
        self._questions = {row: self._lowest + rank / len(rows) for rank, row in enumerate(rows)}
        for row in rows[:at_once]:
            self._write(row, naming)

    def backlog(self, naming: Naming) -> Ints:
        """The rows that are out of date: the questions, then wrong names, then the rest."""
        wanted = naming.confidences.copy()
        wanted[list(self._questions)] = list(self._questions.values())
        tolerance = np.where((wanted < 0) | (self._scores < 0), 1e-6, SCORE_TOLERANCE)
        renamed = self._answers != naming.guesses
        stale = renamed | ~(np.abs(self._scores - wanted) <= tolerance)
        stale[list(self._untidy)] = True
        urgency = 4 * (wanted < 0) + 2 * (self._scores < 0) + (renamed & naming.named)
        rows = np.flatnonzero(stale)
        return rows[np.argsort(-urgency[rows], kind="stable")]

    def catch_up(self, naming: Naming, on_screen: Collection[int], interrupted: Callable[[], bool]) -> None:
        """Work off a small part of the backlog."""
        rows = self.backlog(naming).tolist()
        plain = [row for row in rows if row not in self._questions and row not in on_screen]
        if empty := [row for row in plain if self._ids.get(row) == [] and row not in self._untidy][: 5 * BATCH]:
            self._import(empty, naming)
        elif len(plain) > IN_PLACE_BACKLOG and rows[0] == plain[0]:
            self._replace(plain[:BATCH], naming)
        else:
            for row in rows[:10]:
                if interrupted():
                    return
                self._tidy(row)
                self._write(row, naming)

    def _load(self, rows: Collection[int], **query: int) -> None:
        found = self._project.studio.get("api/predictions/", **query).json()
        self._ids.update({row: [] for row in rows})
        self._scores[list(rows)] = np.nan
        for prediction in sorted(found, key=lambda prediction: prediction["id"]):
            if (row := self._rows.get(prediction["task"])) is not None:
                self._ids[row].append(prediction["id"])
                self._answers[row] = read_answer(prediction["result"])
                self._scores[row] = prediction["score"] if prediction["model_version"] == TITLE else None
                if len(self._ids[row]) > 1:
                    self._untidy.add(row)

    def _tidy(self, row: int) -> None:
        """Keep the newest, which is the one that a screen would be showing."""
        if row in self._untidy:
            self._load([row], task=int(self.tasks[row]))
            with self._project.studio.talking() as client:
                while len(self._ids[row]) > 1:
                    client.predictions.delete(self._ids[row].pop(0))
            self._untidy.discard(row)

    def _body(self, row: int, naming: Naming) -> dict[str, Any]:
        score = self._questions.get(row, round(naming.confidences[row], 3))
        result = to_result(str(naming.guesses[row]))
        return {"task": int(self.tasks[row]), "result": result, "score": float(score), "model_version": TITLE}

    def _write(self, row: int, naming: Naming) -> None:
        if row not in self._ids:
            self._load([row], task=int(self.tasks[row]))
        body, ids = self._body(row, naming), self._ids.pop(row)  # unknown again, should the request fail
        try:
            with self._project.studio.talking() as client:
                if ids:
                    client.predictions.update(ids[-1], **body)
                else:
                    ids.append(client.predictions.create(project=self._project.id, **body).id)
        except StudioError as error:
            if error.status != 404 or not ids:
                raise
            return self._write(row, naming)  # somebody deleted it
        self._ids[row], self._answers[row], self._scores[row] = ids, naming.guesses[row], body["score"]
        return None

    def _import(self, rows: list[int], naming: Naming) -> None:
        bodies: list[Any] = [self._body(row, naming) for row in rows]
        for row in rows:
            self._ids.pop(row, None)  # an import does not tell the ids
        with self._project.studio.talking() as client:
            client.projects.import_predictions(self._project.id, request=bodies)
        self._answers[rows], self._scores[rows] = naming.guesses[rows], [body["score"] for body in bodies]

    def _replace(self, rows: list[int], naming: Naming) -> None:
        selected: Any = {"all": False, "included": self.tasks[rows].tolist()}
        with self._project.studio.talking() as client:
            client.actions.create(id="delete_tasks_predictions", project=self._project.id, selected_items=selected)
        self._untidy.difference_update(rows)
        self._import(rows, naming)
