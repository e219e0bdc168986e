"""Named tracks as Label Studio's VideoRectangle regions, and back."""

import json
from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from pydantic import BaseModel

from teamsheet.base.arrays import Floats, Ints
from teamsheet.base.errors import TeamsheetError
from teamsheet.readers.keyframes import Keyframes

EDITING_INSTRUCTIONS = """
<p>Correct the boxes, and submit. Only what you change is taken in.</p>
<ul>
<li>To move or resize a box on one frame, drag it.</li>
<li>To delete a player's whole track, select it and press <b>Backspace</b>.</li>
<li>To add a missed player, click his name and draw a box. Move it on later frames; those between are filled in.
It lasts to the end of the clip, unless you end it with the timeline's "Toggle Interpolation" button.</li>
<li>To rename a track, select it and click another name.</li>
</ul>
"""


class _Keyframe(BaseModel):
    frame: float
    x: float
    y: float
    width: float
    height: float
    enabled: bool = True
    rotation: float = 0


class _Region(BaseModel):
    sequence: list[_Keyframe]
    labels: list[str] = []


def video_labels(colours: Mapping[str, tuple[int, int, int]]) -> list[dict[str, str]]:
    """From the colour of each title."""
    return [
        {"value": as_label(title), "background": "#{:02x}{:02x}{:02x}".format(*rgb)} for title, rgb in colours.items()
    ]


def video_config(labels: Sequence[Mapping[str, str]]) -> str:
    view = Element("View")
    control = _add_video(view)
    for label in labels:
        SubElement(control, "Label", dict(label))
    indent(view)
    return tostring(view, encoding="unicode")


def editing_config() -> str:
    """Each task brings its own labels, so the config need not change with the roster."""
    view = Element("View")
    SubElement(view, "Text", name="about", value="Boxes from $when. $note")
    _add_video(view).set("value", "$labels")
    return tostring(view, encoding="unicode")


def _add_video(view: Element) -> Element:
    """Returns the Labels tag."""
    labels = SubElement(view, "Labels", name="player", toName="video", allowEmpty="true")
    SubElement(view, "Video", name="video", value="$video", frameRate="$fps")
    SubElement(view, "VideoRectangle", name="box", toName="video")
    return labels


def read_video_task(text: str, size: tuple[int, int], where: str) -> Keyframes:
    """The latest annotation of the one task in a JSON file, as teamsheet wrote it or as Label Studio exports it."""
    try:
        loaded = json.loads(text)
        tasks = loaded if isinstance(loaded, list) else [loaded]
        if len(tasks) != 1:
            raise TeamsheetError(f"{where} has {len(tasks)} tasks. Export the one that you edited by itself.")
        submitted = [each for each in tasks[0]["annotations"] if not each.get("was_cancelled")]
        result = max(reversed(submitted), key=lambda each: each.get("updated_at") or "")["result"]
        return read_regions(result, size, where)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise TeamsheetError(
            f"{where} is not a video task with an annotation. Export it from Label Studio as JSON, not JSON-MIN."
        ) from error


def read_regions(result: Sequence[Mapping[str, Any]], size: tuple[int, int], where: str) -> Keyframes:
    regions = [_Region.model_validate(part["value"]) for part in result if part.get("type") == "videorectangle"]
    across, down = size[0] / 100, size[1] / 100
    if any(box.rotation for region in regions for box in region.sequence):
        raise TeamsheetError(f"{where} has a rotated box. teamsheet's boxes are upright.")
    rows = [
        (track, box.frame, across * box.x, down * box.y, across * box.width, down * box.height, True, box.enabled)
        for track, region in enumerate(regions)
        for box in region.sequence
    ]
    return Keyframes.of(where, ["".join(each.labels[:1]).replace("\N{WORD JOINER}", "") for each in regions], rows)


def video_region(title: str, frames: Ints, shares: Floats, notes: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """One track as a region. `frames` count from 1 in the clip, and `shares` are boxes as fractions of the picture."""
    goes_on = np.append(np.diff(frames) == 1, False)  # Label Studio hides a region after a box that is not enabled
    sequence = [
        {"frame": frame, "enabled": enabled, "x": x, "y": y, "width": width, "height": height, "rotation": 0, **note}
        for frame, enabled, (x, y, width, height), note in zip(
            frames.tolist(), goes_on.tolist(), (100 * shares.astype(float)).round(3).tolist(), notes, strict=True
        )
    ]
    value = {"labels": [as_label(title)], "sequence": sequence}
    return {"from_name": "box", "to_name": "video", "type": "videorectangle", "value": value}


def as_label(title: str) -> str:
    """Put an invisible word joiner after each $. Label Studio reads $name as a field of the task, and has no escape."""
    return title.replace("$", "$\N{WORD JOINER}")
