"""The part of each task's data that changes with the labels. Each task costs a request, so only changes are written."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import fields, replace

from teamsheet.base.progress import Progress
from teamsheet.label_config import Remarks
from teamsheet.match import Label, Match, Naming, Roster
from teamsheet.ml_backend.project.tasks import Project

NO_NAME = "No name"
MAX_LISTED_CONFLICTS = 200
"""The most tasks in the Conflicts tab. Further ones appear as these are settled."""
_SURE_TOLERANCE, _SURE_TOLERANCE_SHARE = 2, 0.1
"""A confidence is not rewritten while it is within this many points, or this share, of the current one. Set by hand."""
_BATCH = 10
"""How many tasks one step writes. A new label waits for the step to end."""


class StoredRemarks:
    """Tracks which remarks Label Studio has."""

    def __init__(self, project: Project, match: Match, roster: Roster, naming: Naming) -> None:
        self._project, self._roster = project, roster
        names = [field.name for field in fields(Remarks)]
        self._stored = {
            task: Remarks(**{name: data[name] for name in names if name in data})
            for task, data in project.data().items()
        }
        self.aim_at(match, naming)

    def aim_at(self, match: Match, naming: Naming) -> None:
        """Make these the names that the tasks should have, with no notes. It writes nothing yet."""
        self._match, self._naming = match, naming
        self.reviews = dict(list(naming.summary.reviews(self._roster.answer_titles).items())[:MAX_LISTED_CONFLICTS])
        """The text for each tracklet that is in a conflict."""
        self.set_notes({})

    def set_notes(self, notes: Mapping[int, str]) -> None:
        """The notes that the tasks should have, by tracklet."""
        self._notes = notes
        self._backlog: list[int] | None = None

    def upload(self, match: Match, tracklets: Iterable[int], labels: Iterable[Label], progress: Progress) -> None:
        wanted = {tracklet: self._wanted(tracklet) for tracklet in tracklets}
        self._project.upload(match, wanted, labels, progress)
        self._stored |= {task: wanted[t] for task, t in self._project.tracklets.items() if t in wanted}

    def write(self, tasks: Iterable[int]) -> None:
        """Bring these tasks up to date now."""
        for task in tasks:
            if not self._is_current(task):
                wanted = self._wanted(self._project.tracklets[task])
                self._project.remark(self._match, task, wanted)
                self._stored[task] = wanted

    def backlog(self) -> Collection[int]:
        """The tasks that were out of date, less those that `catch_up` has since written."""
        if self._backlog is None:
            tracklets, stored = self._project.tracklets, self._stored
            self._backlog = sorted(
                (task for task in tracklets if not self._is_current(task)),
                key=lambda task: (
                    tracklets[task] in self._notes,
                    tracklets[task] in self.reviews or bool(stored.get(task, Remarks()).review),
                ),
            )
        return self._backlog

    def catch_up(self, is_busy: Callable[[], bool] = lambda: False) -> None:
        """Write a few, questions and conflicts first. It stops once `is_busy` says that an annotator is waiting."""
        for _ in range(min(len(self.backlog()), _BATCH)):
            if self._backlog and not is_busy():
                self.write(self._backlog[-1:])
                self._backlog.pop()

    def _wanted(self, tracklet: int) -> Remarks:
        remarks = Remarks(NO_NAME, 0, self._notes.get(tracklet, ""), self.reviews.get(tracklet, ""))
        if tracklet not in self._match.tracklets:  # a part of a split that was undone
            return remarks
        name, confidence = self._naming.at(self._match.tracklets.row(tracklet))
        return replace(
            remarks, player=self._roster.answer_titles[name] if name else NO_NAME, sure=round(100 * confidence)
        )

    def _is_current(self, task: int) -> bool:
        if task not in self._project.tracklets:
            return True
        wanted, stored = self._wanted(self._project.tracklets[task]), self._stored.get(task, Remarks())
        is_close = abs(wanted.sure - stored.sure) <= max(_SURE_TOLERANCE, _SURE_TOLERANCE_SHARE * wanted.sure)
        return is_close and (wanted.player, wanted.note, wanted.review) == (stored.player, stored.note, stored.review)
