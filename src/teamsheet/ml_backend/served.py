"""One match while it is served: answering Label Studio at once, and catching up when the annotators pause."""

import logging
import secrets
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from teamsheet.identity import Loop
from teamsheet.label_config import Annotation, screen_note, to_result
from teamsheet.match import Naming, TeamsheetError
from teamsheet.match.progress import Progress, silently
from teamsheet.ml_backend.ledger import Ledger
from teamsheet.ml_backend.link import Link
from teamsheet.ml_backend.predictions import StoredPredictions
from teamsheet.ml_backend.project import Project
from teamsheet.ml_backend.reconcile import reconcile
from teamsheet.ml_backend.studio import Studio

QUIET_SECONDS = 1.0
"""Background work waits this long after a label, while Label Studio builds the next screen."""
PULSE_SECONDS = 4.0
PRESENT_SECONDS = 600.0
"""How long an annotator, or a task on his screen, counts as still there."""
SPARE_QUESTIONS = 2
log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class _Published:
    naming: Naming
    version: str
    """Label Studio asks for a new prediction only when this changes."""


class ServedMatch:
    """`version` and `predict` never wait: Label Studio calls them for every screen, with short time-outs."""

    def __init__(self, loop: Loop, link: Link, studio: Studio, backend_url: str, secret: str) -> None:
        self.match, self.link = loop.match, link
        self._loop, self._studio, self._backend = loop, studio, (backend_url, secret)
        self._ledger = Ledger(loop.match, loop.roster)
        self._labelling = threading.RLock()
        """Guards the ledger, the loop and the stored predictions."""
        self._upkeep = threading.RLock()
        """Held for setting up and reconciling, which a label never waits for."""
        self._on_screen: dict[int, float] = {}
        self._annotators: dict[int | None, float] = {}
        self._questions: list[int] = []
        self._busy_until = self._pulse_due = 0.0
        self._pulse: object = None
        self._whole = False
        """The project is set up, and its questions are those of the current labels."""
        self._published = self._retrain()

    @property
    def version(self) -> str:
        return self._published.version

    def predict(self, tracklet: int) -> dict[str, Any]:
        published, row = self._published, self.match.tracklets.row(tracklet)
        self._on_screen[row] = time.monotonic()
        self._expect_annotator()
        if self._whole:
            self._predictions.pulled(row)
        naming = published.naming
        result, score = to_result(str(naming.guesses[row])), round(float(naming.confidences[row]), 3)
        return {"result": result, "score": score, "model_version": published.version}

    def record(self, annotations: list[Annotation], bulk: bool) -> None:
        """Returns once the next question is in place, so that the annotator's next screen reflects his answer."""
        self._expect_annotator()
        with self._labelling:
            self._ledger.record(annotations, self._project.tracklets, bulk)
            for annotation in annotations:
                self._annotators[annotation.completed_by] = time.monotonic()
                if tracklet := self._project.tracklets.get(annotation.task):
                    self._on_screen.pop(self.match.tracklets.row(tracklet), None)
            self._respond()
        self._expect_annotator()

    def delete(self, annotations: Iterable[int]) -> None:
        self._expect_annotator()
        with self._labelling:
            self._ledger.delete(annotations)
            self._respond()

    def check_soon(self) -> None:
        self._pulse_due, self._pulse = 0.0, None

    def set_up(self, progress: Progress = silently) -> None:
        """Make whatever the project lacks, labels included, and take in what it has. Safe to repeat."""
        with self._upkeep:
            self._whole = self.link.ready = self.link.in_step = False
            self.link.write(self.match)
            project = Project.find(self._studio, self.match, self.link)
            if project is None:
                self._unlink(self.match.tracklets.ids.tolist())
                project = Project.create(self._studio, self.match, self.link)
            project.configure(self._loop.roster)
            project.publish_media()
            if missing := project.read_tasks():
                self._unlink(missing)
                project.upload(missing, self._ledger.labels, progress)
            with self._labelling:
                self._project, self._predictions = project, StoredPredictions(project)
            self.link.url, self.link.project, self.link.embedded = (self._studio.url, project.id, self._studio.embedded)
            project.connect(*self._backend)
            reconcile(project, self._ledger, self._labelling)
            with self._labelling:
                self._whole = True
                self._respond(anew=True)
            self.link.ready = True
            self._note_backlog()

    def fetch_labels(self) -> None:
        """Take in whatever annotations the webhooks have missed."""
        with self._upkeep:
            pulse = self._project.pulse() if self._whole else None
            if pulse is None:
                return self.set_up()
            reconcile(self._project, self._ledger, self._labelling)
            with self._labelling:
                self._respond()
            self._pulse = pulse
        return None

    def sync(self) -> None:
        """Fetch the labels, and work off the whole backlog now."""
        self.fetch_labels()
        while self._catch_up(forced=True):
            pass

    def keep_up(self, stop: threading.Event) -> None:
        """The background thread's work. It outlasts any failure of Label Studio's."""
        complaint = None
        while not stop.wait(0.2):
            try:
                while not stop.is_set() and not self._is_busy():
                    self._check_pulse()
                    if not self._catch_up(forced=False):
                        break
                complaint = None
            except Exception as error:
                if str(error) != complaint:
                    log.warning("%s Trying again.", error, exc_info=not isinstance(error, TeamsheetError | OSError))
                complaint = str(error)
                stop.wait(2)

    def close(self) -> None:
        """A last look for labels, so that the folder is known to have them all."""
        try:
            with self._upkeep:
                if self._whole and self._project.pulse() is not None:
                    reconcile(self._project, self._ledger, self._labelling)
                    with self._labelling:
                        self._retrain()
                    self.link.in_step = True
        except TeamsheetError as error:
            log.warning("The last check for labels failed. %s", error)
        finally:
            self.link.ready = False
            self.link.write(self.match)

    def _unlink(self, tracklets: list[int]) -> None:
        with self._labelling:
            self._ledger.unlink(tracklets)
            self._ledger.save()

    def _retrain(self) -> _Published:
        self._loop.set_labels(self._ledger.labels)
        self.match.write_naming(self._loop.naming)
        return _Published(self._loop.naming, f"live-{secrets.token_hex(6)}")

    def _respond(self, anew: bool = False) -> None:
        """Save the labels first; then retrain, and put the next questions in place."""
        self._ledger.save()
        if anew or tuple(self._ledger.labels) != self._loop.labels:
            self._published, self._questions = self._retrain(), []
        if self._questions or not self._whole:
            return
        # Each annotator needs a question that is not on somebody else's screen.
        on_screen, annotators = _present(self._on_screen), max(1, len(_present(self._annotators)))
        tracklets = self._loop.suggest(annotators + len(on_screen) + SPARE_QUESTIONS)
        rows = [self.match.tracklets.row(tracklet) for tracklet in tracklets]
        free = [rank for rank, row in enumerate(rows) if row not in on_screen][:annotators]
        at_once = free[-1] + 1 if free else len(rows)
        self._predictions.ask(rows, self._published.naming, at_once)
        self._questions, self._notes_due = rows, set(rows)
        for row in rows[:at_once]:
            self._show_note(row)

    def _show_note(self, row: int) -> None:
        note = screen_note(self._published.naming, row, self._loop.roster, len(self._loop.labels))
        self._project.show_note(int(self._predictions.tasks[row]), note)
        self._notes_due.discard(row)

    def _check_pulse(self) -> None:
        started = time.monotonic()
        if started >= self._pulse_due:
            if not self._whole or self._pulse is None or self._project.pulse() != self._pulse:
                self.fetch_labels()
            self._pulse_due = time.monotonic() + max(PULSE_SECONDS, 10 * (time.monotonic() - started))

    def _catch_up(self, forced: bool) -> bool:
        """One short step, so that a label never waits long for the lock. Returns whether there was work."""
        with self._upkeep, self._labelling:
            if not self._whole:
                return False
            naming = self._published.naming
            old_notes = self._project.noted - set(self._predictions.tasks[self._questions].tolist())
            if self._questions and self._notes_due:
                self._show_note(min(self._notes_due, key=self._questions.index))
            elif old_notes:
                self._project.show_note(min(old_notes), "")
            elif self._note_backlog():
                self._predictions.catch_up(naming, _present(self._on_screen), lambda: not forced and self._is_busy())
            else:
                return False
        return True

    def _note_backlog(self) -> int:
        with self._labelling:
            backlog = len(self._predictions.backlog(self._published.naming))
        if self.link.model_copy(update={"backlog": backlog}) != Link.read(self.match):
            self.link.backlog = backlog
            self.link.write(self.match)
        return backlog

    def _expect_annotator(self) -> None:
        self._busy_until = time.monotonic() + QUIET_SECONDS

    def _is_busy(self) -> bool:
        return time.monotonic() < self._busy_until


def _present(last_seen: dict[Any, float]) -> set[Any]:
    return {key for key, seen in last_seen.copy().items() if time.monotonic() - seen < PRESENT_SECONDS}
