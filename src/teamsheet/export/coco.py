"""COCO, for training: everybody's boxes, masks, classes and track ids, and the ball. It needs no label."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as rle

from teamsheet.base.files import atomic
from teamsheet.export.result import SOURCES, Result
from teamsheet.match import Match, Track
from teamsheet.match.computed.masks import MASK_SHAPE, paint, unpack
from teamsheet.match.naming import Source
from teamsheet.match.work.roster import ROLES

CATEGORIES = (*ROLES, "ball")
_DISC = np.hypot(*np.meshgrid(*(np.linspace(-1, 1, side) for side in MASK_SHAPE[::-1]))) <= 1
"""The mask that is used for the ball: an ellipse that fills its box."""


def write(result: Result, path: Path) -> None:
    manifest, times = result.match.manifest, result.match.timeline.times
    size = {"width": manifest.width, "height": manifest.height}
    replays = result.match.shots.replays.tolist()
    head = {
        "info": {"description": result.match.name, "fps": manifest.fps},
        "licenses": [],
        "categories": [{"id": id, "name": name} for id, name in enumerate(CATEGORIES, 1)],
        "images": [
            {"id": frame, "frame": frame, "time": round(times[frame - 1], 3), "file_name": f"{frame:06}.jpg"}
            | size
            | {"shot": shot + 1, "replay": replays[shot]}
            for frame, shot in zip(result.frames.tolist(), result.match.shots.at(result.frames).tolist(), strict=True)
        ],
    }
    with atomic(path) as scratch, scratch.open("w", encoding="ascii") as file:
        file.write(json.dumps(head)[:-1] + ', "annotations": [')
        file.writelines(
            f'{"," * (id > 1)}\n{{"id": {id}, {fields}}}' for id, fields in enumerate(_annotations(result), 1)
        )
        file.write("\n]}\n")


def _annotations(result: Result) -> Iterator[str]:
    """Yield every annotation. Track ids are `Result.numbers`, then one for the ball, then the unnamed tracklets'."""
    match, ball_id = result.match, max(result.numbers.values(), default=0) + 1
    total = len(result.tracks) + len(result.nameless)
    for done, (player, track) in enumerate(zip(result.players, result.tracks.values(), strict=True), 1):
        about = {"track_id": result.numbers[player.id], "player": player.id, "name": player.title}
        yield from _fields(match, track, player.kind, about)
        result.progress("Exporting", done, total)
    for done, row in enumerate(result.nameless, len(result.tracks) + 1):
        _, frames, at = match.tracklets.unroll(np.array([row]))
        chosen = result.frames[np.minimum(np.searchsorted(result.frames, frames), len(result.frames) - 1)] == frames
        crops = slice(*match.crops.offsets[row : row + 2])
        role = ROLES[np.bincount(match.crops.roles[crops]).argmax()]
        sources, scores = np.full(len(at), Source.PREDICTED), np.full(len(at), match.crops.scores[crops].mean())
        track = Track(frames, match.tracklets.boxes[at], sources, scores, at).take(chosen)
        yield from _fields(match, track, role, {"track_id": ball_id + int(match.tracklets.ids[row]), "player": None})
        result.progress("Exporting", done, total)
    if ball := match.ball:
        bridged = np.where(ball.detected, Source.PREDICTED, Source.INTERPOLATED)
        track = Track(ball.frames, ball.boxes, bridged, ball.scores, np.zeros_like(ball.frames))
        yield from _fields(match, track.take(np.isin(ball.frames, result.frames)), "ball", {"track_id": ball_id})


def _fields(match: Match, track: Track, kind: str, about: dict[str, Any]) -> Iterator[str]:
    """Yield each box's annotation as JSON, without its id and braces.

    The text is formatted directly, since encoding a dictionary for each box takes twice as long.
    """
    size, masks = (match.manifest.width, match.manifest.height), match.masks
    same = json.dumps({"category_id": 1 + CATEGORIES.index(kind), "iscrowd": 0} | about)[1:-1]
    columns = (track.frames, *track.boxes.T, track.sources, track.confidences)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    for index, (frame, left, top, width, height, source, sure) in enumerate(rows):
        if masks is None:
            shape = f'"area": {width * height:.1f}'
        else:
            grid = _DISC if kind == "ball" else unpack(masks[track.origins[index : index + 1]])[0]
            mask = paint(grid, track.boxes[index], size)
            shape = f'"area": {rle.area(mask)}, "segmentation": {json.dumps(mask)}'
        yield (
            f'"image_id": {frame}, "bbox": [{left:.1f}, {top:.1f}, {width:.1f}, {height:.1f}], {shape}, {same}, '
            f'"source": "{SOURCES[source]}", "score": {sure:.3f}'
        )
