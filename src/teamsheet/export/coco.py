"""COCO, for training: everybody's boxes, masks, classes and track ids, and the ball. It needs no label."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as rle

from teamsheet.export.result import SOURCES, Result
from teamsheet.match import Match
from teamsheet.match.arrays import Floats, Ints
from teamsheet.match.files import atomic
from teamsheet.match.masks import MASK_SHAPE, paint, unpack
from teamsheet.match.roster import ROLES

CATEGORIES = (*ROLES, "ball")
_DISC = np.hypot(*np.meshgrid(*(np.linspace(-1, 1, side) for side in MASK_SHAPE[::-1]))) <= 1
Record = dict[str, Any]


def write(result: Result, path: Path) -> None:
    manifest, times = result.match.manifest, result.match.timeline.times
    size = {"width": manifest.width, "height": manifest.height}
    head = {
        "info": {"description": manifest.name, "fps": manifest.fps},
        "licenses": [],
        "categories": [{"id": id, "name": name} for id, name in enumerate(CATEGORIES, 1)],
        "images": [
            {"id": frame, "frame": frame, "time": round(times[frame - 1], 3), "file_name": f"{frame:06}.jpg"} | size
            for frame in result.frames.tolist()
        ],
    }
    with atomic(path) as scratch, scratch.open("w", encoding="ascii") as file:
        file.write(json.dumps(head)[:-1] + ', "annotations": [')
        for id, record in enumerate(_annotations(result), 1):
            file.write(f"{',' if id > 1 else ''}\n{json.dumps({'id': id} | record)}")
        file.write("\n]}\n")


def _annotations(result: Result) -> Iterator[Record]:
    """Track ids: a player's number, then one for the ball, then one for each nameless tracklet."""
    match, ball_id = result.match, max(result.numbers.values(), default=0) + 1
    total = len(result.tracks) + len(result.nameless)
    for done, (player, track) in enumerate(zip(result.players, result.tracks.values(), strict=True), 1):
        about = {"track_id": result.numbers[player.id], "player": player.id, "name": player.title}
        records = _records(match, track.frames, track.boxes, track.origins, player.kind, about)
        for record, source, sure in zip(records, track.sources.tolist(), track.confidences.tolist(), strict=True):
            yield record | {"source": SOURCES[source], "score": round(sure, 3)}
        result.progress("Exporting", done, total)
    for done, row in enumerate(result.nameless, len(result.tracks) + 1):
        _, frames, at = match.tracklets.unroll(np.array([row]))
        chosen = result.frames[np.minimum(np.searchsorted(result.frames, frames), len(result.frames) - 1)] == frames
        crops = slice(*match.crops.offsets[row : row + 2])
        role = ROLES[np.bincount(match.crops.roles[crops]).argmax()]
        about = {"track_id": ball_id + int(match.tracklets.ids[row]), "player": None, "source": "predicted"}
        about["score"] = round(float(match.crops.scores[crops].mean()), 3)
        yield from _records(match, frames[chosen], match.tracklets.boxes[at[chosen]], at[chosen], role, about)
        result.progress("Exporting", done, total)
    if ball := match.ball:
        chosen = np.isin(ball.frames, result.frames)
        records = _records(match, ball.frames[chosen], ball.boxes[chosen], None, "ball", {"track_id": ball_id})
        for record, seen, sure in zip(records, ball.detected[chosen], ball.scores[chosen].tolist(), strict=True):
            yield record | {"source": "predicted" if seen else "interpolated", "score": round(sure, 3)}


def _records(
    match: Match, frames: Ints, boxes: Floats, origins: Ints | None, kind: str, about: Record
) -> Iterator[Record]:
    """`origins` says which of the match's masks each box has. The ball's is a disc."""
    size = match.manifest.width, match.manifest.height
    for index, (frame, box) in enumerate(zip(frames.tolist(), boxes.astype(float).round(1).tolist(), strict=True)):
        record = {"image_id": frame, "category_id": 1 + CATEGORIES.index(kind), "bbox": box, "iscrowd": 0}
        record["area"] = round(box[2] * box[3], 1)
        if match.masks is not None:
            grid = _DISC if origins is None else unpack(match.masks[origins[index : index + 1]])[0]
            mask = paint(grid, boxes[index], size)
            record |= {"segmentation": mask, "area": int(rle.area(mask))}
        yield record | about
