"""CVAT's XML for video, version 1.1, and the labels that its task needs. Its frames count from 0."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, tostring
from xml.sax.saxutils import escape

import numpy as np

from teamsheet.base.files import atomic, write_text
from teamsheet.export.csv_table import write_frame_table
from teamsheet.export.elements import add
from teamsheet.export.pictures import write_frames
from teamsheet.export.result import SOURCES, Result
from teamsheet.match import Player, Track
from teamsheet.match.work.roster import ROLES
from teamsheet.readers.cvat import NOBODY

ENTRIES = ("annotations.xml", "annotations.labels.json", "frames.csv", "images")
_FIXED, _CHANGING = ("player", "name", "team"), ("source", "confidence", "replay", "detected")
"""The attributes of a box that stay the same along a track, and those that may change."""


def files(result: Result, path: Path) -> list[Path]:
    return [path, path.with_suffix(".labels.json")]


def track_names(result: Result) -> dict[str, str]:
    return {player: player for player in result.roster.ids}


def write_data_set(result: Result, folder: Path, name: str | None) -> None:
    write(result, folder / (name or ENTRIES[0]))
    write_frame_table(result, folder / "frames.csv", first=0)
    write_frames(
        result, {frame: folder / "images" / _picture_name(n) for n, frame in enumerate(result.frames.tolist())}
    )


def write(result: Result, path: Path) -> None:
    size = f'width="{result.match.manifest.width}" height="{result.match.manifest.height}"'
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n')
        file.write(tostring(_meta(result), encoding="unicode") + "\n")
        if result.is_renumbered:  # a reader would otherwise look for PNG files
            file.writelines(
                f'<image id="{n}" name="{_picture_name(n)}" {size}></image>\n' for n in range(result.length)
            )
        for id, (player, track) in enumerate(zip(result.players, result.tracks.values(), strict=True)):
            file.write(f'<track id="{id}" label="{player.kind}" source="semi-auto">\n')
            file.writelines(_boxes(result, player, track))
            file.write("</track>\n")
            result.progress("Exporting", id + 1, len(result.tracks))
        file.write("</annotations>\n")
    labels = [{"name": role, "type": "rectangle", "attributes": _attributes(result)} for role in ROLES]
    write_text(files(result, path)[1], json.dumps(labels, indent=1))


def _picture_name(number: int) -> str:
    return f"frame_{number:06}.jpg"


def _boxes(result: Result, player: Player, track: Track) -> Iterator[str]:
    """Where the track breaks off, its last box is repeated on the next frame as `outside`."""
    frames, values = result.numbered(track.frames) - 1, (player.id, player.title, player.team)
    who = "".join(
        f'<attribute name="{name}">{escape(value)}</attribute>' for name, value in zip(_FIXED, values, strict=True)
    )
    ends = np.diff(frames, append=result.length) > 1
    flags = (np.where(each, "true", "false") for each in (result.match.shots.is_replay(track.frames), track.detected))
    columns = (frames, track.boxes, track.sources, track.confidences, *flags, ends)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    for frame, (left, top, width, height), source, sure, replay, detected, is_end in rows:
        for outside in range(1 + is_end):
            yield (
                f'<box frame="{frame + outside}" keyframe="1" outside="{outside}" occluded="0" xtl="{left:.1f}" '
                f'ytl="{top:.1f}" xbr="{left + width:.1f}" ybr="{top + height:.1f}" z_order="0">{who}'
                f'<attribute name="source">{SOURCES[source]}</attribute><attribute name="confidence">{sure:.3f}'
                f'</attribute><attribute name="replay">{replay}</attribute>'
                f'<attribute name="detected">{detected}</attribute></box>\n'
            )


def _attributes(result: Result) -> list[dict[str, Any]]:
    """As CVAT's editor of raw labels takes them."""
    text = {"input_type": "text", "default_value": "", "values": [""]}
    choice = {"input_type": "select", "default_value": NOBODY, "values": [NOBODY, *result.roster.ids]}
    return [
        {"name": name, "mutable": name in _CHANGING} | (choice if name == "player" else text)
        for name in (*_FIXED, *_CHANGING)
    ]


def _meta(result: Result) -> Element:
    manifest, meta = result.match.manifest, Element("meta")
    frames = {"size": result.length, "start_frame": 0, "stop_frame": result.length - 1}
    task = add(meta, "task", id=0, name=result.match.name, mode="interpolation", overlap=0, **frames)
    labels = add(task, "labels")
    for role in ROLES:
        attributes = add(add(labels, "label", name=role, type="rectangle"), "attributes")
        for attribute in _attributes(result):
            add(attributes, "attribute", **attribute | {"values": "\n".join(attribute["values"])})
    add(task, "original_size", width=manifest.width, height=manifest.height)
    return meta
