"""CVAT's XML for video, version 1.1. Its frames count from 0."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, tostring
from xml.sax.saxutils import escape

from teamsheet.base.files import atomic
from teamsheet.export.elements import add
from teamsheet.export.result import SOURCES, Result
from teamsheet.match.work.roster import ROLES

_ATTRIBUTES = {"player": False, "name": False, "team": False, "source": True, "confidence": True, "replay": True}
"""The attributes of a box, and whether each may change along a track."""


def write(result: Result, path: Path) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n')
        file.write(tostring(_meta(result), encoding="unicode") + "\n")
        for id, (player, track) in enumerate(zip(result.players, result.tracks.values(), strict=True)):
            file.write(f'<track id="{id}" label="{player.kind}" source="semi-auto">\n')
            who = _attribute("player", player.id) + _attribute("name", player.title) + _attribute("team", player.team)
            for span in result.spans(track):
                columns = (span.frames - 1, span.boxes, span.sources, span.confidences)
                rows: list[tuple[Any, ...]] = [
                    (*row, 0) for row in zip(*(column.tolist() for column in columns), strict=True)
                ]
                replay = _attribute("replay", str(result.match.shots.is_replay(span.frames[0])).lower())
                if (
                    span.frames[-1] < result.match.manifest.frames and track.index(span.frames[-1] + 1) is None
                ):  # CVAT ends a span with an `outside` box
                    rows.append((rows[-1][0] + 1, *rows[-1][1:-1], 1))
                file.writelines(
                    f'<box frame="{frame}" keyframe="1" outside="{outside}" occluded="0" xtl="{left:.1f}" '
                    f'ytl="{top:.1f}" xbr="{left + width:.1f}" ybr="{top + height:.1f}" z_order="0">{who}'
                    f'<attribute name="source">{SOURCES[source]}</attribute>'
                    f'<attribute name="confidence">{sure:.3f}</attribute>{replay}</box>\n'
                    for frame, (left, top, width, height), source, sure, outside in rows
                )
            file.write("</track>\n")
            result.progress("Exporting", id + 1, len(result.tracks))
        file.write("</annotations>\n")


def _attribute(name: str, value: str) -> str:
    return f'<attribute name="{name}">{escape(value)}</attribute>'


def _meta(result: Result) -> Element:
    manifest, meta = result.match.manifest, Element("meta")
    frames = {"size": manifest.frames, "start_frame": 0, "stop_frame": manifest.frames - 1}
    task = add(meta, "task", id=0, name=result.match.name, mode="interpolation", overlap=0, **frames)
    labels = add(task, "labels")
    for role in ROLES:
        attributes = add(add(labels, "label", name=role, type="rectangle"), "attributes")
        for name, mutable in _ATTRIBUTES.items():
            add(attributes, "attribute", name=name, mutable=mutable, input_type="text", default_value="", values="")
    add(task, "original_size", width=manifest.width, height=manifest.height)
    return meta
