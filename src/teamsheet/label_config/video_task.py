"""Named tracks as Label Studio's VideoRectangle regions."""

from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from teamsheet.base.arrays import Floats, Ints


def video_config(colours: Mapping[str, tuple[int, int, int]]) -> str:
    view = Element("View")
    SubElement(view, "Video", name="video", value="$video", frameRate="$fps")
    SubElement(view, "VideoRectangle", name="box", toName="video")
    labels = SubElement(view, "Labels", name="player", toName="video", allowEmpty="true")
    for title, colour in colours.items():
        SubElement(labels, "Label", value=_as_label(title), background="#{:02x}{:02x}{:02x}".format(*colour))
    indent(view)
    return tostring(view, encoding="unicode")


def video_region(title: str, frames: Ints, shares: Floats, notes: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """One track as a region. `frames` count from 1 in the clip, and `shares` are boxes as fractions of the picture."""
    goes_on = np.append(np.diff(frames) == 1, False)  # Label Studio hides a region after a box that is not enabled
    sequence = [
        {"frame": frame, "enabled": enabled, "x": x, "y": y, "width": width, "height": height, "rotation": 0, **note}
        for frame, enabled, (x, y, width, height), note in zip(
            frames.tolist(), goes_on.tolist(), (100 * shares.astype(float)).round(3).tolist(), notes, strict=True
        )
    ]
    value = {"labels": [_as_label(title)], "sequence": sequence}
    return {"from_name": "box", "to_name": "video", "type": "videorectangle", "value": value}


def _as_label(title: str) -> str:
    """Put an invisible word joiner after each $. Label Studio reads $name as a field of the task, and has no escape."""
    return title.replace("$", "$\N{WORD JOINER}")
