"""Preprocessing as the commands do it: one match or a season, here or on a cluster."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from teamsheet.match import Match, Settings, TeamsheetError
from teamsheet.match.errors import explain
from teamsheet.match.progress import Progress
from teamsheet.match.season import Fixture
from teamsheet.match.settings import Adjust
from teamsheet.preprocess import preprocess
from teamsheet.preprocess.claiming import earlier_work
from teamsheet.preprocess.workers import Workers, on_own_cores
from teamsheet.video import Footage
from teamsheet.workflows.syncing import before_preprocessing_again

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """One match to preprocess."""

    videos: Sequence[Path]
    folder: Path
    adjust: Adjust
    detections: Path | None = None


def hire(scheduler: str | None, progress: Progress) -> AbstractContextManager[Workers]:
    """The workers of the Dask scheduler at this address, or else this machine's cores."""
    if scheduler is None:
        return nullcontext(on_own_cores)
    from teamsheet.preprocess.cluster import connect

    return connect(scheduler, progress)


def prepare(
    job: Job, workers: Workers, progress: Progress, rehearse: Callable[[Progress], None] | None = None
) -> Match:
    """`rehearse` checks whatever the caller will need afterwards. It is called only if there is work to do."""

    def before_work(replaced: Match | None) -> None:
        if rehearse:
            rehearse(progress)
        if replaced:
            before_preprocessing_again(replaced)

    found = earlier_work(job.folder)  # its settings hold, so that a forgotten option costs no work
    settings = job.adjust(found.settings if found else Settings())
    return preprocess(job.videos, job.folder, settings, job.detections, progress, before_work, workers)


def prepare_season(
    fixtures: Sequence[Fixture],
    into: Path,
    adjust: Adjust,
    workers: Workers,
    showing_progress: Callable[[], AbstractContextManager[Progress]],
) -> Iterator[tuple[Path, Match | str]]:
    """Each match's folder, with the match or why it failed. No failure stops the rest."""
    for fixture in fixtures:
        folder = into / fixture.name
        try:
            with showing_progress() as progress:
                job = Job(fixture.videos, folder, _with_ranges(adjust, fixture), fixture.detections)
                outcome: Match | str = prepare(job, workers, progress)
        except (TeamsheetError, OSError) as error:
            outcome = explain(error)
        except Exception as error:
            log.warning("%s met a fault in teamsheet.", folder, exc_info=error)
            outcome = repr(error)
        yield folder, outcome


def _with_ranges(adjust: Adjust, fixture: Fixture) -> Adjust:
    if not any(fixture.ranges):
        return adjust
    ranges = fixture.match_ranges(Footage.open(fixture.videos).spans) if len(fixture.videos) > 1 else fixture.ranges[0]
    return lambda settings: adjust(settings).changed(None, {"ranges": ranges})
