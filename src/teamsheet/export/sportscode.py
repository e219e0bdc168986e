"""A Sportscode timeline, with a row for each player and an instance for each spell on screen."""

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np

from teamsheet.base.files import atomic
from teamsheet.export.colours import team_colours
from teamsheet.export.elements import add
from teamsheet.export.result import SOURCES, Result
from teamsheet.match.naming import Source

_TO_16_BITS = 257
"""Scales an 8-bit colour channel to Sportscode's range of 0 to 65535."""


def write(result: Result, path: Path) -> None:
    times, step = result.match.timeline.times, 1 / result.match.manifest.fps
    titles, colours, root = result.roster.titles, team_colours(result), Element("file")
    instances, rows = SubElement(root, "ALL_INSTANCES"), SubElement(root, "ROWS")
    spells = [
        (span, p)
        for p, track in zip(result.players, result.tracks.values(), strict=True)
        for span in result.spans(track)
    ]
    for id, (span, player) in enumerate(sorted(spells, key=lambda spell: spell[0].frames[0]), 1):
        start, end = times[span.frames[0] - 1], times[span.frames[-1] - 1] + step
        instance = add(instances, "instance", ID=id, start=f"{start:.3f}", end=f"{end:.3f}", code=titles[player.id])
        source = SOURCES[min(int(span.sources.min()), Source.PREDICTED)]  # the most reliable source in the spell
        about = {
            "Player": player.id,
            "Team": player.team,
            "Source": source,
            "Confidence": f"{np.mean(span.confidences):.2f}",
            "Footage": "Replay" if result.match.shots.is_replay(span.frames[0]) else "",
        }
        for group, text in about.items():
            if text:
                add(instance, "label", group=group, text=text)
    for player in result.players:
        red, green, blue = (_TO_16_BITS * part for part in colours[player.id])
        add(rows, "row", code=titles[player.id], R=red, G=green, B=blue)
    indent(root)
    with atomic(path) as scratch:
        ElementTree(root).write(scratch, "utf-8", xml_declaration=True)
