"""Serving a match while a child process goes on preprocessing it, at the lowest priority."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue

from teamsheet.base.errors import TeamsheetError, explain
from teamsheet.base.processes import lower_priority
from teamsheet.base.progress import Progress
from teamsheet.match import Match
from teamsheet.preprocess.editions import FINDING, Edition, Unfinished
from teamsheet.preprocess.pipeline import preprocessing, release
from teamsheet.runtime.child import iterating_in_child
from teamsheet.video.playback import Playback
from teamsheet.workflows.preparing import Job, open_executor
from teamsheet.workflows.rosters import GivenRoster
from teamsheet.workflows.serving import Method, ServerTarget, Serving, serve_locked
from teamsheet.workflows.splitting import draw_parts
from teamsheet.workflows.syncing import before_preprocessing_again

log = logging.getLogger(__name__)


class _Child:
    """What the child has reported."""

    def __init__(self, progress: Progress) -> None:
        self.editions = SimpleQueue[Edition | Exception]()
        self.share, self._progress = 0.0, progress

    def progress(self, stage: str, done: int, total: int) -> None:
        if stage == FINDING:
            self.share = done / (total + 1)  # it is finished only once it is merged
        self._progress(stage, done, total)

    def listen(self, editions: Iterator[Edition]) -> None:
        try:
            for edition in editions:
                self.editions.put(edition)
        except Exception as error:
            self.editions.put(error)


@dataclass(eq=False)
class Growing:
    serving: Serving
    _child: _Child
    failure: Exception | None = None
    """What stopped preprocessing. Labelling goes on."""

    @property
    def match(self) -> Match:
        return self.serving.matches[0].match

    def grow(self) -> None:
        """Serve each new edition, until the match is finished or preprocessing fails."""
        served = self.serving.matches[0]
        while not (served.match.manifest.complete or self.failure):
            served.preprocessed = max(served.preprocessed, self._child.share)
            if self._child.editions.empty():
                self.serving.tend()
            elif isinstance(edition := self._child.editions.get(), Exception):
                self._fail(edition)
            else:
                try:
                    match = release(served.match.folder, edition)
                    served.grow(match, partial(draw_parts, Playback.of_copy(match)))
                except OSError as error:
                    self._fail(error)

    def _fail(self, error: Exception) -> None:
        self.failure, why = error, explain(error) if isinstance(error, TeamsheetError | OSError) else repr(error)
        log.warning("Preprocessing has stopped, and you can go on labelling what there is. %s", why)


@contextmanager
def run(
    job: Job,
    scheduler: str | None,
    rosters: Sequence[GivenRoster],
    target: ServerTarget,
    progress: Progress,
    say: Callable[[str], None],
) -> Iterator[Growing]:
    """The block starts as soon as there is something to ask. Serving and preprocessing stop when it ends."""

    def before_work(replaced: Match | None) -> None:
        if replaced or not target.embedded:  # otherwise the server starts while the first chunks are worked on
            target.rehearse(progress)
        if replaced:
            before_preprocessing_again(replaced)

    with ExitStack() as stack:
        child, settings = _Child(progress), job.settings()
        if work := stack.enter_context(preprocessing(job.videos, job.folder, settings, job.detections, before_work)):
            editions = stack.enter_context(iterating_in_child(partial(_work, work, scheduler), child.progress))
            threading.Thread(target=child.listen, args=[editions], daemon=True).start()
            target.studio(progress)
            if not work.manifest.has_tracklets:
                if isinstance(first := child.editions.get(), Exception):
                    raise first
                release(job.folder, first)
        matches, method = [Match.open(job.folder.resolve())], Method(job.adjust)
        yield Growing(stack.enter_context(serve_locked(matches, rosters, target, method, progress, say)), child)


def _work(unfinished: Unfinished, scheduler: str | None, progress: Progress) -> Iterator[Edition]:
    lower_priority()
    with open_executor(scheduler, progress) as executor:
        yield from unfinished.editions(executor, progress, early=True)
