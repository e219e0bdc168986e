"""Preprocessing one match or a season for the commands, on this machine or on a cluster."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from teamsheet.base.errors import TeamsheetError, explain
from teamsheet.base.progress import Progress
from teamsheet.match import Match, Settings
from teamsheet.match.settings import Adjust
from teamsheet.preprocess import RunOptions, preprocess
from teamsheet.preprocess.executors.executor import Executor
from teamsheet.preprocess.executors.local import LocalExecutor
from teamsheet.preprocess.resume import existing_manifest
from teamsheet.readers.season import SeasonMatch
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

    def settings(self) -> Settings:
        """They start from the folder's own, so that a forgotten option redoes no work."""
        found = existing_manifest(self.folder)
        return self.adjust(found.settings if found else Settings())


def open_executor(scheduler: str | None, progress: Progress) -> AbstractContextManager[Executor]:
    """The workers of the Dask scheduler at this address, or else this machine's cores."""
    if scheduler is None:
        return nullcontext(LocalExecutor())
    from teamsheet.preprocess.executors.cluster import connect

    return connect(scheduler, progress)


def prepare(job: Job, executor: Executor, progress: Progress) -> Match:
    options = RunOptions(
        progress, executor, lambda replaced: before_preprocessing_again(replaced) if replaced else None
    )
    return preprocess(job.videos, job.folder, job.settings(), job.detections, options)


def prepare_season(
    matches: Sequence[SeasonMatch],
    into: Path,
    adjust: Adjust,
    executor: Executor,
    showing_progress: Callable[[], AbstractContextManager[Progress]],
) -> Iterator[tuple[Path, Match | str]]:
    """Preprocess each match, and yield its folder with the match or an error message. No failure stops the rest."""
    for season_match in matches:
        folder = into / season_match.name
        try:
            with showing_progress() as progress:
                job = Job(season_match.videos, folder, _with_ranges(adjust, season_match), season_match.detections)
                outcome: Match | str = prepare(job, executor, progress)
        except (TeamsheetError, OSError) as error:
            outcome = explain(error)
        except Exception as error:
            log.warning("%s met a fault in teamsheet.", folder, exc_info=error)
            outcome = repr(error)
        yield folder, outcome


def _with_ranges(adjust: Adjust, season_match: SeasonMatch) -> Adjust:
    if not any(season_match.ranges):
        return adjust
    ranges = (
        season_match.match_ranges(Footage.open(season_match.videos).spans)
        if len(season_match.videos) > 1
        else season_match.ranges[0]
    )
    return lambda settings: adjust(settings).changed(None, {"ranges": ranges})
