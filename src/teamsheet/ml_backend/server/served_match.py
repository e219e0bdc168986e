"""One match while it is served: taking in labels, and keeping its project in sync."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, silently
from teamsheet.identity import Loop
from teamsheet.label_config import Annotation, Task, to_result
from teamsheet.match import Match, layout
from teamsheet.match.work.history import History, Step
from teamsheet.ml_backend.project import provisioning
from teamsheet.ml_backend.project.box_tasks import BoxTask, BoxTasks
from teamsheet.ml_backend.project.connection import Address, connect
from teamsheet.ml_backend.project.front_pages import add_tabs, describe, entitle, restore_filters
from teamsheet.ml_backend.project.label_store import LabelStore
from teamsheet.ml_backend.project.match_state import MatchState
from teamsheet.ml_backend.project.reconcile import YIELD_SECONDS, Reconciler, push_all
from teamsheet.ml_backend.project.record import ProjectRecord, Serving
from teamsheet.ml_backend.project.studio import Studio
from teamsheet.ml_backend.project.tasks import ProjectSummary
from teamsheet.ml_backend.server.activity import Activity
from teamsheet.ml_backend.server.probe import Probe
from teamsheet.ml_backend.server.publisher import DrawParts, TaskPublisher
from teamsheet.ml_backend.server.retraining import Retrainer, Trained

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class ToServe:
    """A match that is ready to serve: its folder is locked, `state.attach` has been called, and it has a roster."""

    state: MatchState
    loop: Loop
    draw_parts: DrawParts


class ServedMatch:
    """A match that is being served.

    `version` and `predict` take no lock, because Label Studio calls them for every screen, with short time-outs.
    """

    def __init__(self, given: ToServe, studio: Studio, address: Address) -> None:
        self._state, self._studio, self._address = given.state, studio, address
        self._trainer = Retrainer(given.state, given.loop, given.draw_parts)
        self.probe, self.activity = Probe(), Activity()
        self.preprocessed = self.match.coverage.share
        """The share of the match that the screen says is done."""
        self.needs_check = threading.Event()
        """Set when the project may have changed in a way that no webhook describes."""
        self.project_id: int | None = None
        """None until the project has been found. The id in the record may since have gone to another project."""
        self._store = LabelStore(self._state, self._trainer.assess)
        self._labelling = threading.RLock()
        """Guards the label store, the trainer and the publisher."""
        self._syncing = threading.RLock()
        """Held while setting up the project, and while fetching or writing annotations."""
        self._box_tasks = BoxTasks(studio, self._state, self._labelling)
        self._publisher: TaskPublisher | None = None
        self._reconciler: Reconciler | None = None
        self._serving: Serving | None = None
        self._may_need_push = True
        self._trained = self._trainer.retrain()
        self._shown: Trained | None = None
        """The last result that the publisher was given."""

    @property
    def match(self) -> Match:
        return self._state.match

    @property
    def record(self) -> ProjectRecord:
        return self._state.record

    @property
    def version(self) -> str:
        return self._trained.version

    def predict(self, task: int, tracklet: object) -> dict[str, Any] | None:
        trained, publisher = self._trained, self._publisher
        if not isinstance(tracklet, int) or tracklet not in trained.tracklets:
            return None
        self.activity.shown(task)
        if publisher:
            publisher.predictions.pulled(task)
        naming, row = trained.naming, trained.tracklets.row(tracklet)
        result, score = to_result(str(naming.guesses[row])), round(float(naming.confidences[row]), 3)
        return {"result": result, "score": score, "model_version": trained.version}

    def receive(self, annotations: Sequence[Annotation], accepted: Sequence[Task] = ()) -> None:
        """Take in the annotations of a webhook. For a bulk accept, `accepted` are its tasks.

        It returns once the next question is in place, so that the annotator's next screen reflects his answer.
        """
        if any(annotation.lead_time is not None for annotation in annotations):  # our own uploads have no lead time
            self.activity.mark_busy()
        if self._publisher is None:  # setting up may take minutes, and fetches these annotations at its end
            return
        with self._labelling:
            if self._reconciler is None:
                return
            accepted_at = min((task.updated_at for task in accepted), default=None)
            if accepted_at:
                self._reconciler.hear_of_accept(accepted_at, [task.id for task in accepted])
            steps = len(self._state.work.history.steps)
            self._store.take_in(annotations, self._reconciler.project, accepted_at)
            by_hand = annotations if len(self._state.work.history.steps) > steps and not accepted else ()
            for annotation in by_hand:
                self.activity.answered(annotation.task, annotation.author)
            self._retrain_and_show()
        if by_hand:
            self.activity.mark_busy()

    def delete(self, annotations: Sequence[int]) -> None:
        if (publisher := self._publisher) is None:
            return
        left = publisher.project.summary().annotations if len(annotations) > 1 else None
        with self._labelling:
            self._store.delete(annotations, left)
            self._retrain_and_show()

    def take_step(self, make_step: Callable[[History], Step]) -> None:
        """Add a step that a command asks for, such as an undo. It returns once Label Studio reflects the step."""
        with self._syncing:
            self.fetch_labels()
            with self._labelling:
                work, before = self._state.work, self._trainer.loop
                work.take(step := make_step(work.history))
                if work.roster and (work.roster != before.roster or step.shots is not None):
                    self._state.match = Match(self.match.folder, self.match.manifest)
                    self._set_serving(None)
                    self._trainer.loop = Loop(self.match, work.roster, before.settings, before.plugins)
                    self._publisher = None
                    self._trained = self._trainer.retrain()
                self._retrain_and_show()
            if self._publisher is None:
                self.set_up()
        self._push_all(silently)

    def grow(self, match: Match, draw_parts: DrawParts) -> None:
        """Go on with this later edition. Labelling continues while its encoder is trained."""
        before = self._trainer.loop
        loop = Loop(match, before.roster, before.settings, before.plugins)
        loop.set_labels(self._trained.labels)
        loop.suggest()  # so that all that depends on no label is computed before the lock is taken
        with self._syncing:
            if self._publisher:
                self._publisher.publish_media(match)
            with self._labelling:
                if self._trainer.loop is not before:  # a step has changed the roster or the shots
                    match = Match(match.folder, match.manifest)
                    loop = Loop(match, self._trainer.loop.roster, before.settings, before.plugins)
                self._state.match = match
                self._state.work.apply_to(match.splitter)
                self._trainer.loop, self._trainer.draw_parts, self._may_need_push = loop, draw_parts, True
                self.preprocessed = max(self.preprocessed, match.coverage.share)
                self._trained = self._trainer.retrain()
                if self._publisher:
                    self._publisher.grow(loop, draw_parts)
                self._retrain_and_show()

    def summary(self) -> ProjectSummary | None:
        """The project's summary, or None if the project has to be set up again."""
        return provisioning.summary_if_intact(self._publisher.project, self.record) if self._publisher else None

    def tidy(self, summary: ProjectSummary) -> None:
        """Keep the project's card current, and its tabs filtered."""
        if publisher := self._publisher:
            describe(publisher.project, summary.description, publisher.card_note)
            restore_filters(publisher.project)

    def fetch_boxes(self) -> None:
        with self._syncing:
            self._box_tasks.fetch()

    def add_box_task(self, task: BoxTask) -> str:
        with self._syncing:
            return self._box_tasks.add(task)

    def set_up(self, progress: Progress = silently) -> None:
        """Create whatever the project lacks, annotations included, and fetch its labels. It is safe to repeat."""
        with self._syncing:
            with self._labelling:
                self._publisher = self._shown = self._reconciler = None
                self._set_serving(None)
            project = provisioning.open_project(self._studio, self._store, self._address.url, progress)
            self.record.url, self.record.project, self.record.embedded = (
                self._studio.url,
                project.id,
                self._studio.embedded,
            )
            self.record.public_url = self._studio.public_url
            self.record.in_step, self.record.roster, self.project_id = False, self._trainer.loop.roster, project.id
            self._state.save_record()
            self._reconciler = Reconciler(project, self._store, self._labelling)
            self._reconciler.fetch()
            # Push first: Label Studio refuses a labelling config that drops a player who still has annotations.
            self._push_all(progress)
            provisioning.configure(project, self.match, self._trainer.loop.roster)
            connect(self._studio, project.id, self._address)
            with self._labelling:
                self._retrain_and_show()
                publisher = TaskPublisher(project, self._trainer.loop, self._store, self._trainer.draw_parts, progress)
                add_tabs(project, replace_ours=self.record.title is None)
                entitle(project, self.record, self.match)
                self._state.save_record()
                self._publisher = publisher
            self._reconciler.fetch()
            with self._labelling:
                self._retrain_and_show()
                self._set_serving(Serving(backlog=len(publisher.predictions.backlog())))

    def fetch_labels(self) -> None:
        """Take in whatever annotations the webhooks have missed."""
        with self._syncing:
            publisher = self._publisher if self._serving else None
            predictions = publisher.predictions.count if publisher else 0
            summary = self.summary() if publisher else None
            if publisher is None or self._reconciler is None or summary is None:
                self.set_up()
            else:
                self._reconciler.fetch()
                with self._labelling:
                    if summary.predictions < predictions:  # somebody has deleted predictions
                        publisher.predictions.reload()
                    self._retrain_and_show()
            self._box_tasks.fetch()
            self._may_need_push = True

    def sync(self) -> None:
        """Fetch the labels, and bring every annotation and prediction up to date now."""
        self.fetch_labels()
        self._push_all(silently)
        with self._labelling:
            if self._publisher:
                self._publisher.predictions.reload()
        while self.refresh_some(in_a_hurry=True):
            time.sleep(YIELD_SECONDS)

    def push_some(self) -> int:
        """Write a few of the annotations that differ from the history. Returns how many differed before."""
        with self._syncing:
            wanted, self._may_need_push = self._may_need_push, False
            left = self._reconciler.push() if wanted and self._reconciler else 0
            self._may_need_push |= left > 0
        return left

    def refresh_some(self, in_a_hurry: bool = False) -> bool:
        """Write a few out-of-date predictions, so few that no label waits long. Returns whether there were any."""
        with self._labelling:
            self._retrain_and_show()
            if self._publisher is None:
                return False
            backlog = self._publisher.catch_up(self.activity.on_screen, self.activity.is_busy, in_a_hurry)
            if self._serving and self._serving.backlog != backlog:
                self._set_serving(Serving(backlog=backlog))
        return backlog > 0

    def close(self) -> None:
        """Mark the project as not served, and fetch its labels a last time."""
        try:
            with self._syncing:
                if self._publisher and self._reconciler and self.summary():
                    provisioning.mark_not_served(self._studio, self._publisher.project.id)
                    self._reconciler.fetch()
                    self._box_tasks.fetch()
                    with self._labelling:
                        self._trainer.retrain()
                        self.record.in_step = True
                        self._state.save_record()
        except TeamsheetError as error:
            log.warning("The last check for labels failed. %s", error)
        finally:
            self._set_serving(None)

    def _retrain_and_show(self) -> None:
        """If the labels have changed, retrain and put the next questions in place."""
        if self._state.work.labels != self._trained.labels:
            self._store.save()
            self._may_need_push = True
            self._trained = self._trainer.retrain()
        if self._publisher and self._shown is not self._trained:
            changed = set(self._shown.labels) ^ set(self._trained.labels) if self._shown else ()
            answered = {label.tracklet for label in changed}
            on_screen, annotators = self.activity.on_screen, self.activity.annotators
            self._publisher.show(on_screen, annotators, answered if len(answered) == 1 else (), self.preprocessed)
            self._shown = self._trained
            if self._serving and not self._serving.backlog:
                self._set_serving(Serving(backlog=1))  # a placeholder until `refresh_some` has counted the backlog

    def _push_all(self, progress: Progress) -> None:
        self._may_need_push = True
        push_all(self.push_some, progress)
        with self._labelling:
            if self._publisher:
                self._publisher.match_tasks()

    def _set_serving(self, serving: Serving | None) -> None:
        self._serving = serving
        serving.write(self.match.folder) if serving else (self.match.folder / layout.SERVING).unlink(missing_ok=True)
