"""What a project shows of the current naming: its tasks, questions, predictions, remarks and thumbnails."""

from collections.abc import Callable, Collection, Sequence

from teamsheet.identity import Loop
from teamsheet.label_config import Remarks, screen_note
from teamsheet.match import Match
from teamsheet.match.progress import Progress, silently
from teamsheet.ml_backend.ledger import Ledger
from teamsheet.ml_backend.predictions import StoredPredictions
from teamsheet.ml_backend.project import Project

DrawParts = Callable[[Match, Sequence[int]], None]
SPARE_QUESTIONS = 2


class Board:
    """Only what the next screen needs is written at once. One thread at a time may use it."""

    def __init__(self, project: Project, loop: Loop, ledger: Ledger, draw_parts: DrawParts, progress: Progress) -> None:
        self.project, self._loop, self._ledger, self._draw_parts = project, loop, ledger, draw_parts
        self._media = project.publish_media(loop.match)
        self._remarks: dict[int, Remarks] = {}
        project.read_tasks(loop.match)
        self._match_tasks(progress)
        self.predictions = StoredPredictions(project)

    def show(self, on_screen: Collection[int], annotators: int) -> None:
        """Put a question in place for each annotator, beside the tasks that are on somebody's screen."""
        loop, naming = self._loop, self._loop.naming
        if self._tasked is not loop.match:
            self._match_tasks(silently)
        tasks = {tracklet: task for task, tracklet in self.project.tracklets.items()}
        questions = [tasks[t] for t in loop.suggest(annotators + len(on_screen) + SPARE_QUESTIONS)]
        # One annotator is waiting. A second question covers another who submits at the same moment.
        at_once = [task for task in questions if task not in on_screen][: min(annotators, 2)]

        self._remarks = {}
        for task in questions:
            row = loop.match.tracklets.row(self.project.tracklets[task])
            self._remarks[task] = Remarks(note=screen_note(naming, row, loop.roster, len(loop.labels)))
        for conflict in naming.summary.conflicts:
            if conflict.tracklet in tasks:
                self._remarks[tasks[conflict.tracklet]] = Remarks(review=str(conflict))
        self.predictions.aim_at(naming)
        self.predictions.ask(questions, at_once)
        for task in at_once:
            self.project.remark(loop.match, task, self._remarks[task])
        self._media.show_players(loop.match, loop.roster, naming)

    def catch_up(self, on_screen: Collection[int], interrupted: Callable[[], bool] | None) -> int:
        """Take one short step. Returns how many tasks were out of date before it."""
        shown, backlog = self.project.remarks, self.predictions.backlog()
        unremarked = [task for task in self._remarks | shown if self._remarks.get(task) != shown.get(task)]
        if unremarked:
            self.project.remark(self._loop.match, unremarked[0], self._remarks.get(unremarked[0], Remarks()))
        elif backlog:
            self.predictions.catch_up(backlog, on_screen, interrupted)
        return len({*backlog, *unremarked})

    def _match_tasks(self, progress: Progress) -> None:
        """One task for each tracklet, each part of a split one, and each part that has a label."""
        match = self._loop.match.with_parts([*self._loop.match.parts, *(x.tracklet for x in self._ledger.labels)])
        missing = sorted(set(match.tracklets.ids.tolist()) - set(self.project.tracklets.values()))
        if parts := [tracklet for tracklet in missing if tracklet in match.parts]:
            self._draw_parts(match, parts)
            self._media.publish(match)
        self._ledger.unlink(missing)
        self._ledger.save()
        self.project.withdraw([task for task, t in self.project.tracklets.items() if t not in match.tracklets])
        self.project.upload(match, missing, self._ledger.labels, progress)
        self._tasked = self._loop.match
