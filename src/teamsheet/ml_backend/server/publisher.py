"""Showing the current naming in a project: its tasks, questions, predictions and remarks."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from teamsheet.base.progress import Progress, silently
from teamsheet.identity import Loop
from teamsheet.label_config import project_note, screen_note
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
        self.match_tasks(progress)
        self.predictions = StoredPredictions(project)
        self.card_note = ""
        """What the project's card should say."""

    def show(self, on_screen: Collection[int], annotators: int, answered: Collection[int] = ()) -> None:
        """Queue a question for each annotator, in addition to the tasks that are already on somebody's screen.

        `answered` are the tracklets whose labels have just changed. Their tasks may be the next to be shown.
        """
        loop, naming = self._loop, self._loop.naming
        self._remarks.aim_at(loop.match, naming)
        self.match_tasks()
        tasks, labelled = self.project.tasks_by_tracklet(), {label.tracklet for label in loop.labels}
        questions = [tasks[t] for t in loop.suggest(annotators + len(on_screen) + SPARE_QUESTIONS)]
        # Write one question for the annotator who is waiting, and a second in case another submits at the same moment.
        at_once = [task for task in questions if task not in on_screen][: min(annotators, 2)]
        taken_back = [tasks[t] for t in answered if t not in labelled and t in loop.match.tracklets]

        shown = dict.fromkeys(self.project.tracklets.get(task, 0) for task in (*questions, *taken_back, *on_screen))
        named = set(naming.ids[naming.ranks > 0].tolist())
        asked = [loop.question(t) for t in shown if t in loop.match.tracklets and t not in named]
        counts, is_done = Counts.of(loop.labels, naming, self._store.work.history.corrections), loop.is_done()
        notes = {each.tracklet: screen_note(each, naming, loop.roster, counts, is_done) for each in asked}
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
        self.card_note = project_note(naming, counts, is_done)

    def catch_up(self, on_screen: Collection[int], is_busy: Callable[[], bool], in_a_hurry: bool) -> int:
        """Write a few out-of-date remarks and predictions. Returns how many tasks were out of date before."""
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
        missing = sorted(set(match.tracklets.ids.tolist()) - set(self.project.tracklets.values()))
        if parts := [tracklet for tracklet in missing if tracklet in match.parts]:
            self._media.add_all(self._draw_parts(match, parts))
        self.project.withdraw([task for task, t in self.project.tracklets.items() if t not in match.tracklets])
        self._remarks.upload(match, missing, labels, progress)
        if uploaded := {label.tracklet for label in labels}.intersection(missing):
            made = self.project.tasks([task for task, t in self.project.tracklets.items() if t in uploaded])
            self._store.take_in([annotation for task in made for annotation in task.annotations], self.project)
        self._parts_with_tasks = frozenset(t for t in self.project.tracklets.values() if t >= first_part)
