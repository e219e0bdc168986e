"""Reading the tracks of CVAT's XML, version 1.1. Its frames count from 0."""

from array import array
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

import numpy as np

from teamsheet.base.errors import TeamsheetError
from teamsheet.readers.keyframes import Keyframes

NOBODY = "?"
"""The `player` that a new track has until somebody is chosen."""


def read_cvat(path: Path) -> Keyframes:
    """It reads what CVAT writes for video, and for images. A box's attribute `player` says who it is."""
    names: list[str] = []
    rows = array("d")
    try:
        for _, element in (elements := iterparse(path)):
            if element.tag in ("track", "image"):
                boxes = [box for box in element.iter("box") if box.get("keyframe") != "0"]
                for track in [[box] for box in boxes] if element.tag == "image" else [boxes] * bool(boxes):
                    for box in track:
                        rows.extend((len(names), *_values(box, element)))
                    names.append(_player(track, path))
                element.clear()
    except ParseError as error:
        raise TeamsheetError(f"{path} is not XML that can be read: {error}.") from error
    except (KeyError, ValueError) as error:
        raise TeamsheetError(f"{path} has a box that lacks its frame or a corner, or is rotated.") from error
    if elements.root.tag != "annotations":  # type: ignore[attr-defined]
        raise TeamsheetError(f"{path} is not CVAT's XML. Export the task from CVAT as 'CVAT for video 1.1'.")
    return Keyframes.of(str(path), names, np.frombuffer(rows))


def _values(box: Element, parent: Element) -> tuple[float, ...]:
    left, top, right, bottom = (float(box.attrib[corner]) for corner in ("xtl", "ytl", "xbr", "ybr"))
    if float(box.get("rotation", 0)):
        raise ValueError
    is_track = parent.tag == "track"
    frame = int(box.attrib["frame"] if is_track else parent.attrib["id"])
    return frame + 1, left, top, right - left, bottom - top, box.get("outside") != "1", is_track


def _player(boxes: list[Element], path: Path) -> str:
    given = {(box.findtext("attribute[@name='player']") or "").strip() for box in boxes} - {"", NOBODY}
    if len(given) > 1:
        raise TeamsheetError(
            f"{path} has one track with the players {', '.join(sorted(given))}. Split it, or choose one."
        )
    return given.pop() if given else ""
