"""An HTML page to review a match: each player's tracklets as in the paper's figure 4, and their time on screen."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import numpy as np

from teamsheet.base.arrays import Bools, Ints
from teamsheet.base.files import write_text
from teamsheet.base.times import clock
from teamsheet.export.colours import team_colours
from teamsheet.export.result import DOUBTFUL_CONFIDENCE, Result
from teamsheet.match import MIXED, OTHER, Naming, Source, layout
from teamsheet.match.storage.manifest import path_from

CELLS = 40
"""The most tracklets shown in one column, least confident first. A whole match can have a thousand in a column."""
_BINS = 1000
"""The horizontal resolution of a player's timeline."""


def write_report(result: Result, naming: Naming, task_url: Callable[[int], str | None], path: Path) -> None:
    match, titles, colours = result.match, result.roster.titles, team_colours(result.roster)
    way = Path(path_from(path.resolve().parent, match.folder / layout.MEDIA))
    media = way.as_uri() if way.is_absolute() else quote(way.as_posix())
    times = match.timeline.times
    edges = np.append(times, times[-1] + 1 / match.manifest.fps)
    sources, live_frames = naming.sources, (~match.shots.is_replay(result.frames)).sum()

    def column(title: str, chosen: Bools) -> dict[str, Any]:
        rows = np.flatnonzero(chosen)
        by_hand = sources[rows] == Source.LABELLED
        least_sure = rows[np.lexsort((-match.tracklets.lengths[rows], naming.confidences[rows].round(2), by_hand))]
        cells = [
            {
                "tracklet": (tracklet := int(naming.ids[row])),
                "picture": f"{media}/{layout.strip_name(tracklet)}",
                "url": task_url(tracklet),
                "time": clock(times[match.tracklets.first[row] - 1]),
                "sure": "label" if sources[row] == Source.LABELLED else f"{naming.confidences[row]:.0%}",
                "accepted": naming.accepted[row],
                "doubtful": naming.confidences[row] < DOUBTFUL_CONFIDENCE,
            }
            for row in least_sure[:CELLS]
        ]
        return {"title": title, "cells": cells, "more": len(rows) - len(cells)}

    def player(id: str) -> dict[str, Any]:
        frames = result.tracks[id].frames if id in result.tracks else result.frames[:0]
        frames = frames[~match.shots.is_replay(frames)]
        return {
            "title": titles[id],
            "colour": "rgb({}, {}, {})".format(*colours[id]),
            "spells": _spells(frames, match.manifest.frames),
            "time": clock(len(frames) / match.manifest.fps),
            "share": f"{len(frames) / max(live_frames, 1):.0%}",
            "estimate": f"{naming.summary.player_estimates[id]:.0%}",
        }

    board = [column(titles[id], naming.named & (naming.guesses == id)) for id in result.roster.ids]
    is_other, hidden = naming.named & np.isin(naming.guesses, [OTHER, MIXED]), naming.hidden(match.crops)
    board += [column("No name", ~naming.named & ~hidden), column("Other", is_other & ~hidden)]
    board += [column("Spectators", hidden)] * bool(hidden.any())
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    page = pages.get_template("report.html").render(
        name=match.manifest.name,
        estimate=f"{naming.summary.estimate:.0%}",
        labels=int((sources == Source.LABELLED).sum()),
        accepted=int(naming.accepted.sum()),
        conflicts=[(str(conflict), task_url(conflict.tracklet)) for conflict in naming.summary.conflicts[:CELLS]],
        players=[player(id) for id in result.roster.ids],
        has_replays=match.shots.replays.any(),
        ticks=[clock(edges[len(times) * part // 4]) for part in range(5)],
        bins=_BINS,
        board=board,
    )
    write_text(path, page)


def _spells(frames: Ints, total: int) -> str:
    """Return an SVG path that marks when a player is on screen, at a resolution of `_BINS` steps."""
    edges = np.linspace(0, total, _BINS + 1)
    present = np.searchsorted(frames, np.ceil(edges[1:]), "right") > np.searchsorted(
        frames, np.floor(edges[:-1]), "right"
    )
    changes = np.flatnonzero(np.diff(present, prepend=False, append=False)).reshape(-1, 2)
    return "".join(f"M{start} 0H{stop}V1H{start}Z" for start, stop in changes)
