"""From a result back to its tasks: the report, and finding who is on screen at a time."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from teamsheet.match import MIXED, OTHER, Match, TeamsheetError
from teamsheet.match.progress import Progress, silently
from teamsheet.match.times import clock
from teamsheet.ml_backend.link import task_urls
from teamsheet.workflows.exporting import check_not_ours, gather
from teamsheet.workflows.naming import current_naming, roster_of
from teamsheet.workflows.syncing import fetch_labels_if_any_may_be_missing


@dataclass(frozen=True)
class Sighting:
    tracklet: int
    player: str | None
    title: str
    confidence: float
    labelled: bool
    box: list[float]
    url: str | None


def report(match: Match, path: Path | None = None, progress: Progress = silently) -> Path:
    from teamsheet.export.report import write_report

    path = path or match.folder / "report.html"
    check_not_ours(path, match)
    fetch_labels_if_any_may_be_missing(match, progress)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_report(*gather(match), task_urls(match).get, path)
    return path


def find(match: Match, seconds: float, player: str | None = None) -> list[Sighting]:
    """Everybody on screen in the second that starts then, as a player's clock shows it, from left to right."""
    times = match.timeline.times
    if seconds > times[-1]:
        raise TeamsheetError(f"The match ends at {clock(times[-1])}.")
    roster = roster_of(match)
    naming = current_naming(match, roster)
    match = match.with_parts(naming.ids)
    tracklets, urls = match.tracklets, task_urls(match)
    first = 1 + int(np.searchsorted(times, seconds - 1e-6))
    last = max(first, int(np.searchsorted(times, seconds + 1 - 1e-6)))
    titles = roster.titles | {OTHER: OTHER, MIXED: MIXED, None: "no name"}
    on_screen = (tracklets.first <= last) & (tracklets.last >= first) & ~np.isin(naming.ids, match.split)
    found = []
    for row in np.flatnonzero(on_screen):
        name, confidence = naming.prediction(row)
        box = tracklets.boxes[tracklets.box_index(row, np.maximum(first, tracklets.first[row]))].astype(float).round()
        tracklet, labelled = int(naming.ids[row]), bool(naming.ranks[row])
        found.append(
            Sighting(tracklet, name, titles[name], round(confidence, 3), labelled, box.tolist(), urls.get(tracklet))
        )
    wanted = roster.find(player).id if player else None
    return sorted((each for each in found if wanted in (None, each.player)), key=lambda each: each.box[0])
