"""Showing the current naming in a project: its tasks, questions, predictions and remarks."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from teamsheet.base.progress import Progress, silently
from teamsheet.identity import Loop
from teamsheet.label_config import Standing
from teamsheet.label_config.helper_data import STATE, ScreenState
from teamsheet.match import Match
from teamsheet.match.counts import Counts
from teamsheet.ml_backend.project.label_store import LabelStore
from teamsheet.ml_backend.project.predictions import StoredPredictions
from teamsheet.ml_backend.project.provisioning import publish_media
from teamsheet.ml_backend.project.remarks import StoredRemarks
from teamsheet.ml_backend.project.tasks import Project

DrawParts = Callable[[Match, Sequence[int]], list[Path]]
"""Draws the pictures of these parts, and returns their files."""
SPARE_QUESTIONS = 2
"""How many questions are queued beyond one for each annotator and each task on a screen. Set by hand."""
_UPLOAD_BATCH = 200
"""How many tasks one step adds to a match that has grown. A new label waits for the step to end."""


class TaskPublisher:
    """Writes the loop's results to the project. Only one thread at a time may use it.

    `show` writes just what the next screen needs, and `catch_up` writes the rest in short steps.
    """

    def __init__(
        self, project: Project, loop: Loop, store: LabelStore, draw_parts: DrawParts, progress: Progress
    ) -> None:
        self.project, self._loop, self._store, self._draw_parts = project, loop, store, draw_parts
        self._media = publish_media(project, loop.match)
        self._remarks = StoredRemarks(project, loop.match, loop.roster, loop.naming)
        self._in_review: Collection[int] = ()
        self._parts_with_tasks: frozenset[int] | None = None
        """The parts of split tracklets that have a task. None until `match_tasks` has run."""
        self._to_upload: set[int] = set()
        """The tracklets of a new edition that have no task yet."""
        self.match_tasks(progress)
        self.predictions = StoredPredictions(project)
        self.card_note = ""
        """What the project's card should say."""

    def publish_media(self, match: Match) -> None:
        """Of a new edition, before `grow`. Another thread may be using the publisher meanwhile."""
        self._media.publish(match)

    def grow(self, loop: Loop, draw_parts: DrawParts) -> None:
        """Go on with a new edition. Its tasks are made when they are asked, or else by `catch_up`."""
        self._loop, self._draw_parts = loop, draw_parts
        self._to_upload = set(loop.match.splitter.tracklets.ids.tolist()) - set(self.project.tracklets.values())

    def show(self, on_screen: Collection[int], annotators: int, answered: Collection[int], preprocessed: float) -> None:
        """Queue a question for each annotator, in addition to the tasks that are already on somebody's screen.

        `answered` are the tracklets whose labels have just changed. Their tasks may be the next to be shown.
        """
        loop, naming = self._loop, self._loop.naming
        self._remarks.aim_at(loop.match, naming)
        self.match_tasks()
        suggested = loop.suggest(annotators + len(on_screen) + SPARE_QUESTIONS)
        labelled = {label.tracklet for label in loop.labels}
        if wanted_now := self._to_upload.intersection([*suggested, *answered]):
            self._upload(loop.match, wanted_now)
        tasks = self.project.tasks_by_tracklet()
        questions = [tasks[t] for t in suggested]
        # Write one question for the annotator who is waiting, and a second in case another submits at the same moment.
        at_once = [task for task in questions if task not in on_screen][: min(annotators, 2)]
        taken_back = [tasks[t] for t in answered if t not in labelled and t in loop.match.tracklets]

        shown = dict.fromkeys(self.project.tracklets.get(task, 0) for task in (*questions, *taken_back, *on_screen))
        named = set(naming.ids[naming.ranks > 0].tolist())
        asked = [loop.question(t) for t in shown if t in loop.match.tracklets and t not in named]
        counts = Counts.of(loop.labels, naming, self._store.work.history.corrections)
        standing = Standing(naming, counts, loop.is_done(), preprocessed)
        notes = {each.tracklet: standing.screen_note(each, loop.roster) for each in asked}
        was_in_review = [tasks[t] for t in answered if t in self._in_review and t in tasks]
        self._remarks.set_notes(notes)
        self._in_review = self._remarks.reviews
        reviews = [tasks[tracklet] for tracklet in self._in_review if tracklet in tasks]

        self.predictions.aim_at(naming)
        self.predictions.ask(questions, at_once)
        for task in taken_back:
            self.predictions.refresh(task)
        # Somebody who has settled a conflict is shown that task again, and then the first that is left.
        self._remarks.write([*at_once, *taken_back, *was_in_review, *reviews[: len(was_in_review)]])
        self._media.write_json(STATE, ScreenState(loop.match, naming).to_json(asked, reviews))
        self.card_note = standing.project_note()

    def catch_up(self, on_screen: Collection[int], is_busy: Callable[[], bool], in_a_hurry: bool) -> int:
        """Write a few new tasks, or out-of-date remarks and predictions. Returns how many tasks were behind before."""
        if count := len(self._to_upload):
            self.predictions.add(self._upload(self._loop.match, sorted(self._to_upload)[:_UPLOAD_BATCH]))
            return count
        backlog = self.predictions.backlog()
        count = len({*backlog, *self._remarks.backlog()})
        self._remarks.catch_up() if in_a_hurry else self._remarks.catch_up(is_busy)
        if backlog and in_a_hurry:
            self.predictions.catch_up_quickly(backlog, on_screen)
        elif backlog:
            self.predictions.catch_up(backlog, on_screen, is_busy)
        return count

    def match_tasks(self, progress: Progress = silently) -> None:
        """Create and delete tasks so that they match the tracklets.

        There is a task for each tracklet, for each part of a split one, and for any other part that has a label.
        """
        labels, first_part = self._store.work.labels, self._loop.match.manifest.tracklet_ids.first_part
        wanted = self._loop.match.parts | {label.tracklet for label in labels if label.tracklet >= first_part}
        if wanted == self._parts_with_tasks:
            return
        match = self._loop.match.with_parts(wanted)
        missing = sorted(set(match.tracklets.ids.tolist()) - set(self.project.tracklets.values()) - self._to_upload)
        if parts := [tracklet for tracklet in missing if tracklet in match.parts]:
            self._media.add_all(self._draw_parts(match, parts))
        self.project.withdraw([task for task, t in self.project.tracklets.items() if t not in match.tracklets])
        self._upload(match, missing, progress)
        self._parts_with_tasks = frozenset(t for t in self.project.tracklets.values() if t >= first_part)

    def _upload(self, match: Match, tracklets: Collection[int], progress: Progress = silently) -> list[int]:
        """With the labels that they have. Returns their tasks."""
        labels = self._store.work.labels
        self._remarks.upload(match, tracklets, labels, progress)
        self._to_upload.difference_update(tracklets)
        tasks = self.project.tasks_by_tracklet()
        made = self.project.tasks([tasks[t] for t in {label.tracklet for label in labels}.intersection(tracklets)])
        self._store.take_in([annotation for task in made for annotation in task.annotations], self.project)
        return [tasks[tracklet] for tracklet in tracklets]
