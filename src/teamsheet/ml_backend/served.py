"""One match while it is served: answering Label Studio at once, and catching up when the annotators pause."""

import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from teamsheet.identity import Loop
from teamsheet.label_config import Annotation, Task, to_result
from teamsheet.match import Label, Naming, TeamsheetError, Tracklets, layout
from teamsheet.match.files import new_token
from teamsheet.match.progress import Progress, silently
from teamsheet.match.undoing import undoing
from teamsheet.ml_backend import provisioning
from teamsheet.ml_backend.board import Board, DrawParts
from teamsheet.ml_backend.connection import Address, connect
from teamsheet.ml_backend.ledger import Ledger
from teamsheet.ml_backend.link import Link, Serving
from teamsheet.ml_backend.probe import Probe
from teamsheet.ml_backend.reconcile import Reconciler
from teamsheet.ml_backend.record import Record
from teamsheet.ml_backend.studio import Studio

QUIET_SECONDS = 1.0
"""Background work waits this long after a label, while Label Studio builds the next screen."""
PULSE_SECONDS = 4.0
OVERDUE_SECONDS = 30.0
"""Lost webhooks are looked for this often even if the annotators never pause."""
BULK_CHANGE = 500
"""Listing so many annotations takes a second. The webhook of a larger change is waited for until it is overdue."""
PRESENT_SECONDS = 600.0
"""How long an annotator, or a task on his screen, counts as still there."""
log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class ToServe:
    """A match whose folder is locked, and whose record is attached and has a roster."""

    record: Record
    loop: Loop
    draw_parts: DrawParts


@dataclass(frozen=True, eq=False)
class _Published:
    labels: tuple[Label, ...]
    tracklets: Tracklets
    naming: Naming
    version: str
    """Label Studio asks for a new prediction only when this changes."""


class ServedMatch:
    """`version` and `predict` never wait: Label Studio calls them for every screen, with short time-outs."""

    def __init__(self, given: ToServe, studio: Studio, address: Address) -> None:
        self.match, self._record, self._loop = given.record.match, given.record, given.loop
        self._studio, self._address, self._draw_parts = studio, address, given.draw_parts
        self.probe = Probe()
        self.project_id: int | None = None
        """Not the link's until the project is found again: another may have its number by now."""
        self._ledger = Ledger(self._record, self._assess)
        self._labelling = threading.RLock()
        """Guards the ledger, the loop and the board."""
        self._upkeep = threading.RLock()
        """Held for setting up and reconciling."""
        self._thinker = ThreadPoolExecutor(1)
        """Each thread that retrained would keep that much memory for itself."""
        self._board: Board | None = None
        self._reconciler: Reconciler | None = None
        self._serving: Serving | None = None
        self._on_screen: dict[int, float] = {}
        self._annotators: dict[int | None, float] = {}
        self._busy_until = self._pulse_due = self._last_in_step = 0.0
        self._pulse: object = None
        self._may_need_push = True
        stored = self.match.read_naming(self._record.work)
        self._stored_digest = stored.summary.digest if stored else None
        self._published = self._retrain()
        self._shown: _Published | None = None

    @property
    def link(self) -> Link:
        return self._record.link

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

    def record(self, annotations: Sequence[Annotation], accepted: Sequence[Task] = ()) -> None:
        """Returns once the next question is in place, so that the annotator's next screen reflects his answer.

        `accepted` are the tasks of a bulk accept.
        """
        if any(annotation.lead_time is not None for annotation in annotations):  # and so not one of our own uploads
            self._expect_annotator()
        if self._board is None:  # setting up may take minutes, and ends by fetching every annotation
            return
        with self._labelling:
            if self._reconciler is None:
                return
            accepted_at = min((task.updated_at for task in accepted), default=None)
            if accepted_at:
                self._reconciler.hear_of_accept(accepted_at, [task.id for task in accepted])
            steps = len(self._record.work.history.steps)
            self._ledger.take_in(annotations, self._reconciler.project, accepted_at)
            by_hand = annotations if len(self._record.work.history.steps) > steps and not accepted else ()
            for annotation in by_hand:
                self._annotators[annotation.author] = time.monotonic()
                self._on_screen.pop(annotation.task, None)
            self._respond()
        if by_hand:
            self._expect_annotator()

    def delete(self, annotations: Sequence[int]) -> None:
        if (board := self._board) is None:
            return
        left = board.project.pulse().annotations if len(annotations) > 1 else None
        with self._labelling:
            self._ledger.delete(annotations, left)
            self._respond()

    def undo(self, number: int | None) -> None:
        """Take a step back, and return once Label Studio's annotations show it."""
        with self._upkeep:
            self.fetch_labels()
            with self._labelling:
                work = self._record.work
                work.take(undoing(work.history, number))
                if work.roster and work.roster != self._loop.roster:
                    self._set_serving(None)
                    self._loop, self._board = Loop(self.match, work.roster, self._loop.settings), None
                    self._published = self._retrain()
                self._respond()
            if self._board is None:
                self.set_up()
        self._push_all(silently)

    def check_soon(self) -> None:
        self._pulse_due, self._pulse = min(self._pulse_due, time.monotonic()), None

    def set_up(self, progress: Progress = silently) -> None:
        """Make whatever the project lacks, labels included, and take in what it has. Safe to repeat."""
        with self._upkeep:
            with self._labelling:
                self._board = self._shown = self._reconciler = None
                self._set_serving(None)
            project = provisioning.open_project(self._studio, self._ledger, self._address.url, progress)
            self.link.url, self.link.project, self.link.embedded = self._studio.url, project.id, self._studio.embedded
            self.link.in_step, self.link.roster, self.project_id = False, self._loop.roster, project.id
            self._record.save_link()
            self._reconciler = Reconciler(project, self._ledger, self._labelling)
            self._reconciler.fetch()
            self._push_all(progress)  # first, since a player can leave the screen only once his annotations have gone
            provisioning.configure(project, self.match, self._loop.roster)
            connect(self._studio, project.id, self._address)
            with self._labelling:
                self._respond()
                board = Board(project, self._loop, self._ledger, self._draw_parts, progress)
                provisioning.add_views(project)
                self._board = board
            self._reconciler.fetch()
            with self._labelling:
                self._respond()
                self._set_serving(Serving(backlog=len(board.predictions.backlog())))

    def fetch_labels(self) -> None:
        """Take in whatever annotations the webhooks have missed."""
        with self._upkeep:
            board = self._board if self._serving else None
            predictions = board.predictions.count if board else 0
            pulse = provisioning.is_intact(board.project, self.link) if board else None
            if board is None or self._reconciler is None or pulse is None:
                self.set_up()
            else:
                self._reconciler.fetch()
                with self._labelling:
                    if pulse.predictions < predictions:  # somebody has deleted some
                        board.predictions.reload()
                    self._respond()
            self._pulse, self._may_need_push = pulse, True

    def sync(self) -> None:
        """Fetch the labels, and bring every annotation and prediction up to date now."""
        self.fetch_labels()
        self._push_all(silently)
        with self._labelling:
            if self._board:
                self._board.predictions.reload()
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
                has_worked = not self._is_busy() and (self._push() or self._catch_up(forced=False))
                pause, complaint = 0.001 if has_worked else 0.3, None
            except Exception as error:
                if str(error) != complaint:
                    log.warning("%s Trying again.", error, exc_info=not isinstance(error, TeamsheetError | OSError))
                pause, complaint = 2, str(error)
                self.check_soon()

    def close(self) -> None:
        """Show that the match is no longer served, and take a last look for labels."""
        try:
            with self._upkeep:
                if self._board and self._reconciler and provisioning.is_intact(self._board.project, self.link):
                    provisioning.mark_not_served(self._studio, self._board.project.id)
                    self._reconciler.fetch()
                    with self._labelling:
                        self._retrain()
                        self.link.in_step = True
                        self._record.save_link()
        except TeamsheetError as error:
            log.warning("The last check for labels failed. %s", error)
        finally:
            self._set_serving(None)

    def _assess(self, before: Sequence[Label], accepted: Sequence[Label]) -> list[Label]:
        self._loop.set_labels(before)
        return self._thinker.submit(self._loop.assess, accepted).result()

    def _retrain(self) -> _Published:
        """A stored naming of the same labels stays, since it may be a refined one."""
        labels = self._record.work.labels
        self._loop.set_labels(labels)
        thinking = self._thinker.submit(lambda: self._loop.naming)
        try:
            self._draw_parts(self._loop.match, sorted(self._loop.match.parts))  # meanwhile, on the other core
        finally:
            naming = thinking.result()
        if self._stored_digest != naming.summary.digest:
            self.match.write_naming(naming)
            self._stored_digest = naming.summary.digest
        return _Published(labels, self._loop.match.tracklets, naming, f"live-{new_token()}")

    def _respond(self) -> None:
        """If the labels have changed, retrain and put the next questions in place."""
        if self._record.work.labels != self._published.labels:
            self._ledger.save()
            self._may_need_push = True
            self._published = self._retrain()
        if self._board and self._shown is not self._published:
            self._board.show(_present(self._on_screen), max(1, len(_present(self._annotators))))
            self._shown = self._published
            if self._serving and not self._serving.backlog:
                self._set_serving(Serving(backlog=1))

    def _check_pulse(self) -> None:
        started = time.monotonic()
        pulse = provisioning.is_intact(self._board.project, self.link) if self._board else None
        if pulse is None or abs(pulse.annotations - len(self.link.annotations)) < BULK_CHANGE:
            self._last_in_step = started
        is_on_its_way = 0 < started - self._last_in_step < OVERDUE_SECONDS
        if (pulse is None or pulse != self._pulse) and not is_on_its_way:
            self.fetch_labels()
        self._pulse_due = time.monotonic() + max(PULSE_SECONDS, 10 * (time.monotonic() - started))

    def _push(self) -> int:
        """One short step. Returns how many annotations were out of date before it."""
        with self._upkeep:
            wanted, self._may_need_push = self._may_need_push, False
            left = self._reconciler.push() if wanted and self._reconciler else 0
            self._may_need_push |= left > 0
        return left

    def _push_all(self, progress: Progress) -> None:
        self._may_need_push = True
        total = left = self._push()
        while left:
            progress("Updating annotations", max(total - left, 0), total)
            time.sleep(0.001)  # lets a waiting export take the lock
            left = self._push()
        with self._labelling:
            if self._board:
                self._board.match_tasks()

    def _catch_up(self, forced: bool) -> bool:
        """One short step, so that a label never waits long for the lock. Returns whether there was work."""
        with self._labelling:
            self._respond()
            if self._board is None:
                return False
            backlog = self._board.catch_up(_present(self._on_screen), None if forced else self._is_busy)
            if self._serving and self._serving.backlog != backlog:
                self._set_serving(Serving(backlog=backlog))
        return backlog > 0

    def _set_serving(self, serving: Serving | None) -> None:
        self._serving = serving
        serving.write(self.match.folder) if serving else (self.match.folder / layout.SERVING).unlink(missing_ok=True)

    def _expect_annotator(self) -> None:
        self._busy_until = time.monotonic() + QUIET_SECONDS

    def _is_busy(self) -> bool:
        return time.monotonic() < self._busy_until


def _present(last_seen: dict[Any, float]) -> set[Any]:
    return {key for key, seen in last_seen.copy().items() if time.monotonic() - seen < PRESENT_SECONDS}
