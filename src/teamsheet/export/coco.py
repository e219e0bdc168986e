"""COCO, for training: everybody's boxes, masks, classes and track ids, and the ball. It needs no label."""

import json
from collections.abc import Iterator
from pathlib import Path

from pycocotools import mask as rle

from teamsheet.base.files import atomic
from teamsheet.export.objects import CATEGORIES, Objects, objects_in_batches
from teamsheet.export.pictures import write_frames
from teamsheet.export.result import SOURCES, Result
from teamsheet.match.computed.masks import paint

ENTRIES = ("annotations", "images")


def write_data_set(result: Result, folder: Path, name: str | None) -> None:
    """In COCO's own layout, or with the annotations in a file of this name and the pictures in `images`."""
    pictures: dict[int, Path] = {}
    for subset, part in result.subsets().items():
        images = folder / "images" / (subset * (name is None))
        pictures |= {frame: images / _picture_name(frame) for frame in part.frames.tolist()}
        path = folder / (name or f"annotations/instances_{subset}.json")
        path.parent.mkdir(exist_ok=True)
        write(part, path)
    write_frames(result, pictures)


def write(result: Result, path: Path) -> None:
    manifest, times = result.match.manifest, result.match.timeline.times
    size = {"width": manifest.width, "height": manifest.height}
    replays = result.match.shots.replays.tolist()
    head = {
        "info": {"description": result.match.name, "fps": manifest.fps},
        "licenses": [],
        "categories": [{"id": id, "name": name} for id, name in enumerate(CATEGORIES, 1)],
        "images": [
            {"id": frame, "frame": frame, "time": round(times[frame - 1], 3), "file_name": _picture_name(frame)}
            | size
            | {"shot": shot + 1, "replay": replays[shot]}
            for frame, shot in zip(result.frames.tolist(), result.match.shots.at(result.frames).tolist(), strict=True)
        ],
    }
    annotations = (fields for _, objects in objects_in_batches(result) for fields in _fields(result, objects))
    with atomic(path) as scratch, scratch.open("w", encoding="ascii") as file:
        file.write(json.dumps(head)[:-1] + ', "annotations": [')
        file.writelines(f'{"," * (id > 1)}\n{{"id": {id}, {fields}}}' for id, fields in enumerate(annotations, 1))
        file.write("\n]}\n")


def _picture_name(frame: int) -> str:
    return f"{frame:06}.jpg"


def _fields(result: Result, objects: Objects) -> Iterator[str]:
    """Yield each box's annotation as JSON, without its id and braces.

    The text is formatted directly, since encoding a dictionary for each box takes twice as long.
    """
    match, track = result.match, objects.track
    size, has_masks = (match.manifest.width, match.manifest.height), match.masks is not None
    people = [json.dumps({"player": player.id, "name": player.title})[1:-1] for player in result.players]
    people.append('"player": null')
    columns = (track.frames, *track.boxes.T, track.sources, track.confidences, track.detected)
    about = (objects.categories, objects.track_ids, objects.owners)
    rows = zip(*(column.tolist() for column in (*columns, *about)), strict=True)
    for index, (frame, left, top, width, height, source, sure, detected, category, id, owner) in enumerate(rows):
        if has_masks:
            mask = paint(objects.mask(match, index), track.boxes[index], size)
            shape = f'"area": {rle.area(mask)}, "segmentation": {json.dumps(mask)}'
        else:
            shape = f'"area": {width * height:.1f}'
        yield (
            f'"image_id": {frame}, "bbox": [{left:.1f}, {top:.1f}, {width:.1f}, {height:.1f}], {shape}, '
            f'"category_id": {category + 1}, "iscrowd": 0, "track_id": {id}, {people[owner]}, '
            f'"source": "{SOURCES[source]}", "score": {sure:.3f}, "detected": {"true" if detected else "false"}'
        )
