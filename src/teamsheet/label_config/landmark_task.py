"""The task on which landmarks are clicked: a frame, and beside it a plan of the pitch whose dots are the labels."""

import html
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from teamsheet.base.arrays import Floats
from teamsheet.label_config.tasks import media_url
from teamsheet.label_config.video_task import as_label
from teamsheet.match.work.landmarks import Landmark, Pitch

PLAN, WATCHER, VERSIONS = "plan.png", "watcher.html", "versions.json"
"""Files in the project's media folder."""
HOW_TO_CLICK = (
    "Click a dot on the plan, and then that point in the frame. Do so for four or more, far apart, and submit. "
    "If this frame has too few, submit it empty to get another."
)
INSTRUCTIONS = f"""
<p>{HOW_TO_CLICK}</p>
<ul>
<li>The plan is drawn as the main camera sees the pitch, with the far side at the top.</li>
<li>Click the middle of a line. To zoom, hold <b>Ctrl</b> and scroll.</li>
<li>To correct a point, drag it, or click its dot and the frame again. To delete it, select it and press
<b>Backspace</b>.</li>
<li>After a submit the pitch is drawn over the frame in pink. It should lie on the painted lines.</li>
</ul>
"""
_CONTROL, _PICTURE, _COLOUR = "landmark", "frame", "#00e5ff"


def landmark_config(pitch: Pitch, shares: Floats, aspect: float, media: str) -> str:
    """`shares` are the landmarks' places on the plan, and `aspect` its width over its height."""
    view = Element("View", className="ts-calibration")
    rules = [f'.ts-plan {{ aspect-ratio: {aspect:.4f}; background-image: url("{media_url(media, PLAN)}"); }}']
    for place, (left, top) in enumerate(shares.tolist(), 1):
        rules.append(f".ts-plan .lsf-label:nth-of-type({place}) {{ --ts-left: {left:.2%}; --ts-top: {top:.2%}; }}")
    SubElement(view, "Style").text = "\n".join([_resource("landmark_task.css"), *rules])
    frame, side = (SubElement(view, "View", className=name) for name in ("ts-frame", "ts-side"))
    zooming = {"zoom": "true", "zoomControl": "true", "defaultZoom": "auto"}  # "fit" crops a picture that it enlarges
    SubElement(frame, "Image", zooming, name=_PICTURE, value=f"${_PICTURE}", maxWidth="100%")
    labels = SubElement(SubElement(side, "View", className="ts-plan"), "KeyPointLabels", name=_CONTROL, toName=_PICTURE)
    for name, _ in pitch.landmarks:
        SubElement(labels, "Label", value=as_label(name), background=_COLOUR)
    plain = {"inline": "true", "selectionEnabled": "false", "clickableLinks": "true"}
    SubElement(side, "HyperText", plain, name="advice", value="$advice")
    watcher = f'<object data="{media_url(media, WATCHER)}" tabindex="-1"></object>'
    SubElement(side, "HyperText", plain, name="watcher", value=watcher)
    return tostring(view, encoding="unicode")


def watcher_page() -> str:
    return _resource("landmark_watcher.html")


def advice_html(faults: Sequence[str], notes: Sequence[str], links: Mapping[str, str]) -> str:
    """`links` are addresses by their text."""
    parts = [f'<p class="ts-fault">{html.escape(text)}</p>' for text in faults]
    parts += [f"<p>{html.escape(text)}</p>" for text in notes]
    # Without a target, Label Studio handles the click itself, and stays on the same task.
    parts += [
        f'<p><a href="{html.escape(to)}" target="_self">{html.escape(text)}</a></p>' for text, to in links.items()
    ]
    return "".join(parts)


def landmark_results(landmarks: Sequence[Landmark], size: tuple[int, int]) -> list[dict[str, Any]]:
    """Those that have a name."""
    return [
        {
            "from_name": _CONTROL,
            "to_name": _PICTURE,
            "type": "keypointlabels",
            "value": {"x": 100 * x / size[0], "y": 100 * y / size[1], "width": 0.3, "keypointlabels": [as_label(name)]},
        }
        for name, (x, y) in ((each.name, each.pixel) for each in landmarks if each.name)
    ]


def read_landmarks(
    result: Sequence[Mapping[str, Any]], frame: int, pitch: Pitch, size: tuple[int, int]
) -> list[Landmark]:
    """Of two points with one name, the later counts."""
    known, found = {as_label(name): (name, place) for name, place in pitch.landmarks}, {}
    for value in (part["value"] for part in result if part.get("type") == "keypointlabels"):
        for name, place in (known[label] for label in value.get("keypointlabels", ()) if label in known):
            pixel = round(value["x"] * size[0] / 100, 2), round(value["y"] * size[1] / 100, 2)
            found[name] = Landmark(frame, pixel, place, name)
    return list(found.values())


def _resource(name: str) -> str:
    return (resources.files(__package__) / name).read_text("utf-8")
