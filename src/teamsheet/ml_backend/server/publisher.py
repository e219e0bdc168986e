"""Showing the current naming in a project: its tasks, questions, predictions, remarks and thumbnails."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from teamsheet.base.progress import Progress, silently
from teamsheet.identity import Loop
from teamsheet.label_config import Remarks, screen_note
from teamsheet.match import Match
from teamsheet.ml_backend.project.label_store import LabelStore
from teamsheet.ml_backend.project.predictions import StoredPredictions
from teamsheet.ml_backend.project.provisioning import publish_media
from teamsheet.ml_backend.project.tasks import Project

DrawParts = Callable[[Match, Sequence[int]], list[Path]]
"""Draws the pictures of these parts, and returns their files."""
SPARE_QUESTIONS = 2
"""How many questions are queued beyond one for each annotator and each task on a screen. Set by hand."""
MAX_LISTED_CONFLICTS = 200
"""The most tasks in the Conflicts tab, since each costs a request. Further ones appear as these are settled."""


class TaskPublisher:
    """Writes the loop's results to the project. Only one thread at a time may use it.

    `show` writes just what the next screen needs, and `catch_up` writes the rest in short steps.
    """

    def __init__(
        self, project: Project, loop: Loop, store: LabelStore, draw_parts: DrawParts, progress: Progress
    ) -> None:
        self.project, self._loop, self._store, self._draw_parts = project, loop, store, draw_parts
        self._media = publish_media(project, loop.match)
        self._remarks: dict[int, Remarks] = {}
        self._parts_with_tasks: frozenset[int] | None = None
        """The parts of split tracklets that have a task. None until `match_tasks` has run."""
        self.match_tasks(progress)
        self.predictions = StoredPredictions(project)

    def show(self, on_screen: Collection[int], annotators: int) -> None:
        """Queue a question for each annotator, in addition to the tasks that are already on somebody's screen."""
        loop, naming = self._loop, self._loop.naming
        self.match_tasks()
        tasks = self.project.tasks_by_tracklet()
        questions = [tasks[t] for t in loop.suggest(annotators + len(on_screen) + SPARE_QUESTIONS)]
        # Write one question for the annotator who is waiting, and a second in case another submits at the same moment.
        at_once = [task for task in questions if task not in on_screen][: min(annotators, 2)]

        self._remarks = {}
        for task in questions:
            row = loop.match.tracklets.row(self.project.tracklets[task])
            self._remarks[task] = Remarks(note=screen_note(naming, row, loop.roster, len(loop.labels)))
        reviews: dict[int, list[str]] = {}
        for conflict in naming.summary.conflicts[:MAX_LISTED_CONFLICTS]:
            if conflict.tracklet in tasks:
                reviews.setdefault(tasks[conflict.tracklet], []).append(str(conflict))
        self._remarks |= {task: Remarks(review=" ".join(lines)) for task, lines in reviews.items()}
        self.predictions.aim_at(naming)
        self.predictions.ask(questions, at_once)
        for task in at_once:
            self.project.remark(loop.match, task, self._remarks[task])
        self._media.show_players(loop.match, loop.roster, naming)

    def catch_up(self, on_screen: Collection[int], is_busy: Callable[[], bool], in_a_hurry: bool) -> int:
        """Write one out-of-date remark and a few predictions. Returns how many tasks were out of date before."""
        shown, backlog = self.project.remarks, self.predictions.backlog()
        unremarked = [task for task in self._remarks | shown if self._remarks.get(task) != shown.get(task)]
        if unremarked:
            self.project.remark(self._loop.match, unremarked[0], self._remarks.get(unremarked[0], Remarks()))
        if backlog and in_a_hurry:
            self.predictions.catch_up_quickly(backlog, on_screen)
        elif backlog:
            self.predictions.catch_up(backlog, on_screen, is_busy)
        return len({*backlog, *unremarked})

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
        self.project.upload(match, missing, labels, progress)
        if uploaded := {label.tracklet for label in labels}.intersection(missing):
            made = self.project.tasks([task for task, t in self.project.tracklets.items() if t in uploaded])
            self._store.take_in([annotation for task in made for annotation in task.annotations], self.project)
        self._parts_with_tasks = frozenset(t for t in self.project.tracklets.values() if t >= first_part)
