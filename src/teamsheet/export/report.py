"""An HTML page to review a match: each player's tracklets, and their time on screen."""

import base64
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np

from teamsheet.base.arrays import Bools, Ints
from teamsheet.base.files import write_text
from teamsheet.base.times import clock
from teamsheet.export.colours import team_colours
from teamsheet.export.result import Result
from teamsheet.export.running import running
from teamsheet.export.tiles import first_tile
from teamsheet.match import Match, Naming, Source
from teamsheet.match.counts import Counts
from teamsheet.match.naming import SURE_CONFIDENCE
from teamsheet.match.work.answers import NOT_PLAYERS

CELLS = 40
"""The most tracklets shown for one player, least confident first. A whole match can have a thousand."""
_QUALITY = 75
_BINS = 1000
"""The horizontal resolution of a player's timeline."""


def write_report(
    result: Result, naming: Naming, counts: Counts, task_url: Callable[[int], str | None], path: Path
) -> None:
    match, titles, colours = result.match, result.roster.titles, team_colours(result)
    times = match.timeline.times
    edges = np.append(times, times[-1] + 1 / match.manifest.fps)
    sources, live_frames = naming.sources, (~match.shots.is_replay(result.frames)).sum()

    def group(title: str, chosen: Bools) -> dict[str, Any]:
        rows = np.flatnonzero(chosen)
        by_hand = sources[rows] == Source.LABELLED
        least_sure = rows[np.lexsort((-match.tracklets.lengths[rows], naming.confidences[rows].round(2), by_hand))]
        cells = [
            {
                "tracklet": (tracklet := int(naming.ids[row])),
                "picture": _picture(match, tracklet),
                "url": task_url(tracklet),
                "time": clock(times[match.tracklets.first[row] - 1]),
                "sure": "label" if sources[row] == Source.LABELLED else f"{naming.confidences[row]:.0%}",
                "accepted": naming.accepted[row],
                "doubtful": naming.confidences[row] < SURE_CONFIDENCE,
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
            "share": f"{len(frames) / max(int(live_frames), 1):.0%}",
            "estimate": f"{naming.summary.player_estimates[id]:.0%}",
        }

    board = [group(titles[id], naming.named & (naming.guesses == id)) for id in result.roster.ids]
    is_other, hidden = naming.named & np.isin(naming.guesses, NOT_PLAYERS), naming.hidden(match.crops)
    board += [group("No name", ~naming.named & ~hidden), group("Other", is_other & ~hidden)]
    board += [group("Spectators", hidden)] * bool(hidden.any())
    reviews = list(naming.summary.reviews(result.roster.answer_titles).items())
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    page = pages.get_template("report.html").render(
        name=match.name,
        coverage=match.coverage,
        estimate=f"{naming.summary.estimate:.0%}",
        counts=counts,
        conflicts=[(text, task_url(tracklet)) for tracklet, text in reviews[:CELLS]],
        players=[player(id) for id in result.roster.ids],
        has_replays=match.shots.replays.any(),
        ticks=[clock(edges[len(times) * part // 4]) for part in range(5)],
        bins=_BINS,
        board=board,
        running=result.metres and running(result, result.metres),
    )
    write_text(path, page)


def _picture(match: Match, tracklet: int) -> str:
    """It is put into the page, so that the report can be sent as one file."""
    tile = first_tile(match, tracklet)
    if tile is None:
        return ""
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(tile, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"


def _spells(frames: Ints, total: int) -> str:
    """Return an SVG path that marks when a player is on screen, at a resolution of `_BINS` steps."""
    edges = np.linspace(0, total, _BINS + 1)
    present = np.searchsorted(frames, np.ceil(edges[1:]), "right") > np.searchsorted(
        frames, np.floor(edges[:-1]), "right"
    )
    changes = np.flatnonzero(np.diff(present, prepend=False, append=False)).reshape(-1, 2)
    return "".join(f"M{start} 0H{stop}V1H{start}Z" for start, stop in changes)
