"""Converting tracklets to the data of Label Studio's tasks."""

import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import numpy as np

from teamsheet.base.times import clock
from teamsheet.match import MIXED, OTHER, Match, Naming, Roster, layout

HELPER = "screen.html"
"""A page in the media folder. Each task loads it invisibly beside the video, to loop the clip and mark the person."""
CLIP_SECONDS = 4.0
"""The most of a tracklet that its clip shows. Set by hand."""
_LEAD_SECONDS = 0.5
"""The clip also plays this long before and after that. Set by hand."""
_MARKS_A_SECOND = 5
"""How many boxes a second are sent with the clip. `screen.html` interpolates between them. Set by hand."""


@dataclass(frozen=True)
class Remarks:
    """The part of a task's data that changes with the labels."""

    note: str = ""
    """Set on the next questions. It says how sure the prediction is, and how far labelling has come."""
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
        "tracklet": tracklet,
        "strip": media_url(media, layout.strip_name(tracklet)),
        "scene": media_url(media, layout.scene_name(tracklet)),
        "clip": _clip(match, row, media),
        "start": round(start, 2),
        "seconds": round(seconds, 2),
        "when": f"Tracklet {tracklet}, at {clock(start)} for {seconds:.1f} s",
        **vars(remarks or Remarks()),
    }


def screen_note(naming: Naming, row: int, roster: Roster, answers: int) -> str:
    titles = roster.titles | {OTHER: "not on the roster", MIXED: MIXED}
    guess, sure = titles[naming.guesses[row]], f"{naming.confidences[row]:.0%} sure"
    verdict = f"Predicted: {guess}, {sure}." if naming.named[row] else f"Only a guess: {guess}, {sure}."
    found = len(np.intersect1d(naming.guesses[naming.ranks > 0], roster.ids))
    review = f", {len(naming.summary.conflicts)} to review" if naming.summary.conflicts else ""
    progress = f"Labels: {answers}{review}. Found {found} of {len(roster)}."
    return f"{verdict} {progress} Named right: about {naming.summary.estimate:.0%}."


def _clip(match: Match, row: int, media: str) -> str:
    """The HTML that plays a few seconds of the working copy, around the tracklet's most legible crop.

    Its `data-marks` holds rows of a time in milliseconds and a box in thousandths of the picture's size.
    """
    tracklets, crops, fps = match.tracklets, match.crops, match.manifest.fps
    own = slice(*crops.offsets[row : row + 2])
    clearest, length = crops.frames[own][crops.legibility[own].argmax()], round(CLIP_SECONDS * fps)
    last = min(max(clearest - length // 2, tracklets.first[row]) + length, tracklets.last[row])
    frames = np.unique(
        np.r_[max(last - length, tracklets.first[row]) : last : max(1, round(fps / _MARKS_A_SECOND)), last]
    )
    times = match.timeline.copy_times[frames - 1]
    boxes = tracklets.boxes[tracklets.box_index(np.array(row), frames)] / np.tile(
        [match.manifest.width, match.manifest.height], 2
    )
    marks = json.dumps((1000 * np.column_stack([times, boxes])).round().astype(int).tolist(), separators=(",", ":"))
    span = f"{max(times[0] - _LEAD_SECONDS, 0):.2f},{times[-1] + _LEAD_SECONDS:.2f}"
    return (
        f'<video src="{media_url(media, layout.VIDEO)}#t={span}" data-marks="{marks}" autoplay loop muted playsinline>'
        f'</video><object data="{media_url(media, HELPER)}" type="text/html" tabindex="-1"></object>'
    )
