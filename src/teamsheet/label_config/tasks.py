"""Converting tracklets to the data of Label Studio's tasks."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import numpy as np

from teamsheet.base.times import clock
from teamsheet.match import Match, layout
from teamsheet.match.computed.pictures import TILES

CLIP_SECONDS = 3.0
"""The most of a tracklet that its clip shows. Set by hand."""
_LEAD_SECONDS = 0.3
"""The clip also plays this long before and after that, within its shot. Set by hand."""


@dataclass(frozen=True)
class Remarks:
    """The part of a task's data that changes with the labels."""

    player: str = ""
    """The tracklet's name, in words, for the Data Manager."""
    sure: int = 0
    """The confidence in it, in percent."""
    note: str = ""
    """Set on the next questions. It says what is predicted, and how far labelling has come."""
    review: str = ""
    """Set on tasks whose label is in a conflict. It says what is wrong."""


def media_address(prefix: str, folder: str) -> str:
    """The URL of a folder under Label Studio's document root. `prefix` is the server's sub-path."""
    return f"{quote(prefix, safe='/%')}/data/local-files/?d={quote(folder)}"


def media_url(media: str, name: str) -> str:
    """The URL of a file. `media` is the URL of its folder, from `media_address`."""
    return f"{media}/{quote(name)}"


def task_data(match: Match, row: int, media: str, remarks: Remarks | None = None) -> dict[str, Any]:
    tracklets = match.tracklets
    tracklet = int(tracklets.ids[row])
    start = float(match.timeline.times[tracklets.first[row] - 1])
    seconds = float(tracklets.lengths[row] / match.manifest.fps)
    return {
        **vars(remarks or Remarks()),
        "tracklet": tracklet,
        "strip": media_url(media, layout.strip_name(tracklet)),
        "scene": media_url(media, layout.scene_name(tracklet)),
        "clip": _clip(match, row, media),
        "start": round(start, 2),
        "seconds": round(seconds, 2),
        "when": _when(match, tracklet, start, seconds),
    }


def _when(match: Match, tracklet: int, start: float, seconds: float) -> str:
    ids = match.manifest.tracklet_ids
    parts = [("first", "second")[ids.parts(whole).index(tracklet)] for whole in ids.ancestors(tracklet)[:1]]
    return f"Tracklet {tracklet}, at {clock(start)} for {seconds:.1f} s" + "".join(
        f", the {part} part of a split" for part in parts
    )


def _clip(match: Match, row: int, media: str) -> str:
    """The HTML that plays a few seconds of the working copy, around the tracklet's best crop. The helper reads it."""
    tracklets, crops, fps = match.tracklets, match.crops, match.manifest.fps
    own, length = slice(*crops.offsets[row : row + 2]), round(CLIP_SECONDS * fps)
    best = crops.frames[own][match.picture_scores[own].argmax()]
    last = min(max(best - length // 2, tracklets.first[row]) + length, tracklets.last[row])
    first, lead, shots = max(last - length, tracklets.first[row]), round(_LEAD_SECONDS * fps), match.timeline.shots
    around = np.arange(max(first - lead, 1), min(last + lead, len(shots)) + 1)
    start, end = match.timeline.copy_times[around[shots[around - 1] == shots[first - 1]][[0, -1]] - 1]
    span = f"{start:.3f},{end:.3f}"
    poster = media_url(media, layout.scene_name(tracklets.ids[row]))
    return (
        f'<video src="{media_url(media, layout.VIDEO)}#t={span}" poster="{poster}" '
        f'data-tiles="{min(crops.counts[row], TILES)}" preload="none" controls muted playsinline></video>'
    )
