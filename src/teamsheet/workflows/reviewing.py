"""Reviewing the result, with links to the tasks: the report, and finding who is on screen at a time."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, silently
from teamsheet.base.times import clock
from teamsheet.match import MIXED, OTHER, Match, Source
from teamsheet.match.counts import Counts
from teamsheet.workflows.exporting import gather
from teamsheet.workflows.metres import calibration_of
from teamsheet.workflows.naming import Named
from teamsheet.workflows.outputs import writing
from teamsheet.workflows.syncing import up_to_date


@dataclass(frozen=True)
class Sighting:
    tracklet: int
    player: str | None
    title: str
    confidence: float
    labelled: bool
    """Whether a person labelled it. False for a bulk accept."""
    source: str
    box: list[float]
    url: str | None


def report(match: Match, path: Path | None = None, force: bool = False, progress: Progress = silently) -> Path:
    from teamsheet.export.report import write_report

    force = force or path is None  # the folder's own report is always replaced
    path = (path or match.folder) / "report.html" if path is None or path.is_dir() else path
    with writing([path], match, force):
        state = up_to_date(match, progress)
        named = Named.of(match, state.work)
        write_report(
            gather(named, calibration=calibration_of(match, progress)),
            named.naming,
            Counts.of(state.work.labels, named.naming, named.corrections),
            state.record.task_urls(match).get,
            path,
        )
    return path


def find(match: Match, seconds: float, player: str | None = None, progress: Progress = silently) -> list[Sighting]:
    """Everybody on screen in the second that starts at `seconds`, from left to right.

    The time is the one that a video player shows.
    """
    times = match.timeline.times
    if seconds > times[-1]:
        raise TeamsheetError(f"The match ends at {clock(times[-1])}.")
    state = up_to_date(match, progress)
    named, urls = Named.of(match, state.work), state.record.task_urls(match)
    roster, naming, tracklets, sources = named.roster, named.naming, named.match.tracklets, named.naming.sources
    first = 1 + int(np.searchsorted(times, seconds - 1e-6))
    last = max(first, int(np.searchsorted(times, seconds + 1 - 1e-6)))
    titles = roster.answer_titles | {OTHER: OTHER, MIXED: MIXED, None: "no name"}
    on_screen = (tracklets.first <= last) & (tracklets.last >= first) & ~np.isin(naming.ids, named.match.split)
    found = []
    for row in np.flatnonzero(on_screen).tolist():
        name, confidence = naming.at(row)
        box = (
            tracklets.boxes[tracklets.box_index(np.array(row), np.maximum(first, tracklets.first[row]))]
            .astype(float)
            .round()
        )
        tracklet, source = int(naming.ids[row]), Source(sources[row])
        found.append(
            Sighting(
                tracklet=tracklet,
                player=name,
                title=titles[name],
                confidence=round(confidence, 3),
                labelled=source == Source.LABELLED,
                source=source.name.lower(),
                box=box.tolist(),
                url=urls.get(tracklet),
            )
        )
    wanted = roster.find(player).id if player else None
    return sorted((each for each in found if wanted in (None, each.player)), key=lambda each: each.box[0])
