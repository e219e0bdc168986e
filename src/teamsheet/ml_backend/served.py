"""One match while it is served: answering Label Studio at once, and catching up when the annotators pause."""

import logging
import secrets
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from teamsheet.identity import Loop
from teamsheet.label_config import Annotation, to_result
from teamsheet.match import Naming, TeamsheetError, Tracklets
from teamsheet.match.progress import Progress, silently
from teamsheet.ml_backend.board import Board, DrawParts
from teamsheet.ml_backend.connection import Address, connect
from teamsheet.ml_backend.ledger import Ledger
from teamsheet.ml_backend.link import Link
from teamsheet.ml_backend.probe import Probe
from teamsheet.ml_backend.project import Project
from teamsheet.ml_backend.reconcile import reconcile
from teamsheet.ml_backend.studio import Studio

QUIET_SECONDS = 1.0
"""Background work waits this long after a label, while Label Studio builds the next screen."""
PULSE_SECONDS = 4.0
OVERDUE_SECONDS = 30.0
"""Lost webhooks are looked for this often even if the annotators never pause."""
PRESENT_SECONDS = 600.0
"""How long an annotator, or a task on his screen, counts as still there."""
log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class _Published:
    tracklets: Tracklets
    naming: Naming
    version: str
    """Label Studio asks for a new prediction only when this changes."""


class ServedMatch:
    """`version` and `predict` never wait: Label Studio calls them for every screen, with short time-outs."""

    def __init__(self, loop: Loop, link: Link, studio: Studio, address: Address, draw_parts: DrawParts) -> None:
        self.match, self.link = loop.match, link
        self._loop, self._studio, self._address, self._draw_parts = loop, studio, address, draw_parts
        self.probe = Probe()
        self._ledger = Ledger(loop.match, loop.roster)
        self._labelling = threading.RLock()
        """Guards the ledger, the loop and the board."""
        self._upkeep = threading.RLock()
        """Held for setting up and reconciling."""
        self._thinker = ThreadPoolExecutor(1)
        """Each thread that retrained would keep that much memory for itself."""
        self._board: Board | None = None
        self._on_screen: dict[int, float] = {}
        self._annotators: dict[int | None, float] = {}
        self._busy_until = self._pulse_due = 0.0
        self._pulse: object = None
        self._published = self._retrain()
        self._shown: _Published | None = None

    @property
    def version(self) -> str:
        return self._published.version

    def predict(self, task: int, tracklet: object) -> dict[str, Any] | None:
        published, board = self._published, self._board
        if not isinstance(tracklet, int) or tracklet not in published.tracklets:
            return None
        self._on_screen[task] = time.monotonic()
        self._expect_annotator()
        if board:
            board.predictions.pulled(task)
        naming, row = published.naming, published.tracklets.row(tracklet)
        result, score = to_result(str(naming.guesses[row])), round(float(naming.confidences[row]), 3)
        return {"result": result, "score": score, "model_version": published.version}

    def record(self, annotations: list[Annotation], bulk: bool) -> None:
        """Returns once the next question is in place, so that the annotator's next screen reflects his answer."""
        self._expect_annotator()
        if self._board is None:  # setting up may take minutes, and ends by fetching every annotation
            return
        with self._labelling:
            self._ledger.record(annotations, self._board.project.tracklets if self._board else {}, bulk)
            for annotation in annotations:
                self._annotators[annotation.completed_by] = time.monotonic()
                self._on_screen.pop(annotation.task, None)
            self._respond()
        self._expect_annotator()

    def delete(self, annotations: Iterable[int]) -> None:
        self._expect_annotator()
        if self._board is None:
            return
        with self._labelling:
            self._ledger.delete(annotations)
            self._respond()

    def check_soon(self) -> None:
        self._pulse_due, self._pulse = min(self._pulse_due, time.monotonic()), None

    def set_up(self, progress: Progress = silently) -> None:
        """Make whatever the project lacks, labels included, and take in what it has. Safe to repeat."""
        with self._upkeep:
            with self._labelling:
                self._board = self._shown = None
                self.link.ready = self.link.in_step = False
                self.link.write(self.match)
                project = Project.find(self._studio, self.link)
                if project is None:
                    self.link.forget_project()
                    self.link.write(self.match)
                    project = Project.create(self._studio, self.link, self.match.manifest.name)
                project.configure(self._loop.roster)
                self.link.project = project.id
                connect(self._studio, project.id, self._address)
                board = Board(project, self._loop, self._ledger, self._draw_parts, progress)
                project.add_views()
                self.link.url, self.link.embedded = self._studio.url, self._studio.embedded
                self._board = board
            reconcile(project, self._ledger, self._labelling)
            with self._labelling:
                self._respond()
                self.link.ready, self.link.backlog = True, len(board.predictions.backlog())
                self.link.write(self.match)

    def fetch_labels(self) -> None:
        """Take in whatever annotations the webhooks have missed."""
        with self._upkeep:
            pulse = self._board.project.pulse() if self._board and self.link.ready else None
            if self._board is None or pulse is None:
                self.set_up()
            else:
                reconcile(self._board.project, self._ledger, self._labelling)
                with self._labelling:
                    self._respond()
            self._pulse = pulse

    def sync(self) -> None:
        """Fetch the labels, and work off the whole backlog now."""
        self.fetch_labels()
        while self._catch_up(forced=True):
            time.sleep(0.001)  # lets a waiting label take the lock

    def keep_up(self, stop: threading.Event) -> None:
        """The background thread's work. It outlasts any failure of Label Studio's."""
        complaint, pause = None, 0.2
        while not stop.wait(pause):
            try:
                if time.monotonic() >= self._pulse_due + (
                    OVERDUE_SECONDS if self._is_busy() and self._pulse_due else 0
                ):
                    self._check_pulse()
                pause, complaint = 0.001 if not self._is_busy() and self._catch_up(forced=False) else 0.3, None
            except Exception as error:
                if str(error) != complaint:
                    log.warning("%s Trying again.", error, exc_info=not isinstance(error, TeamsheetError | OSError))
                pause, complaint = 2, str(error)
                self.check_soon()

    def close(self) -> None:
        """A last look for labels, so that the folder is known to have them all."""
        try:
            with self._upkeep:
                if self._board and self._board.project.pulse() is not None:
                    reconcile(self._board.project, self._ledger, self._labelling)
                    with self._labelling:
                        self._retrain()
                    self.link.in_step = True
        except TeamsheetError as error:
            log.warning("The last check for labels failed. %s", error)
        finally:
            self.link.ready = False
            self.link.write(self.match)

    def _retrain(self) -> _Published:
        """A stored naming of the same labels stays, since it may be a refined one."""
        self._loop.set_labels(self._ledger.labels)
        naming = self._thinker.submit(lambda: self._loop.naming).result()
        if self.match.stored_digest() != naming.summary.digest:
            self.match.write_naming(naming)
        return _Published(self._loop.match.tracklets, naming, f"live-{secrets.token_hex(6)}")

    def _respond(self) -> None:
        """Save the labels first; then retrain, and put the next questions in place."""
        self._ledger.save()
        if tuple(self._ledger.labels) != self._loop.labels:
            self._published = self._retrain()
        if self._board and self._shown is not self._published:
            self._board.show(_present(self._on_screen), max(1, len(_present(self._annotators))))
            self._shown = self._published
            self._note_backlog(max(1, self.link.backlog))

    def _check_pulse(self) -> None:
        started = time.monotonic()
        if self._board is None or self._pulse is None or self._board.project.pulse() != self._pulse:
            self.fetch_labels()
        self._pulse_due = time.monotonic() + max(PULSE_SECONDS, 10 * (time.monotonic() - started))

    def _catch_up(self, forced: bool) -> bool:
        """One short step, so that a label never waits long for the lock. Returns whether there was work."""
        with self._labelling:
            self._respond()
            if self._board is None:
                return False
            backlog = self._board.catch_up(_present(self._on_screen), None if forced else self._is_busy)
            self._note_backlog(backlog)
        return backlog > 0

    def _note_backlog(self, backlog: int) -> None:
        if backlog != self.link.backlog:
            self.link.backlog = backlog
            self.link.write(self.match)

    def _expect_annotator(self) -> None:
        self._busy_until = time.monotonic() + QUIET_SECONDS

    def _is_busy(self) -> bool:
        return time.monotonic() < self._busy_until


def _present(last_seen: dict[Any, float]) -> set[Any]:
    return {key for key, seen in last_seen.copy().items() if time.monotonic() - seen < PRESENT_SECONDS}
