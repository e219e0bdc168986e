"""A data set in Ultralytics' layout, which `train-detector` reads too. It needs no label."""

import re
from pathlib import Path

import cv2
import numpy as np
import yaml

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.export.objects import CATEGORIES, Objects, objects_in_batches
from teamsheet.export.pictures import write_frames
from teamsheet.export.result import Result

ENTRIES = ("data.yaml", "images", "labels")
_OUTLINE_SCALE = 4
"""A mask's outline is traced at this many times its grid's size, since a trace runs inside the edge pixels."""
_MIN_PART_SHARE = 0.1
"""A separate part of a mask is kept if it has this share of the largest part's area. Set by hand."""


def write_data_set(result: Result, folder: Path, name: str | None) -> None:
    """File names start with the match's, so that the data sets of several matches can be merged."""
    pictures, prefix = {}, re.sub(r"[^\w-]+", "-", result.match.name)
    subsets = result.subsets()
    for subset, part in subsets.items():
        (labels := folder / "labels" / subset).mkdir(parents=True)
        for frames, objects in objects_in_batches(part):
            starts = np.searchsorted(objects.track.frames, [*frames, frames[-1] + 1])
            for frame, start, stop in zip(frames.tolist(), starts, starts[1:], strict=False):
                rows = (_row(result, objects, row) for row in range(start, stop))
                (labels / f"{prefix}-{frame:06}.txt").write_text("".join(rows), encoding="ascii")
                pictures[frame] = folder / "images" / subset / f"{prefix}-{frame:06}.jpg"
    places = [f"images/{subset}" for subset in subsets]
    description = {"train": places[0], "val": places[-1], "names": dict(enumerate(CATEGORIES))}
    (folder / "data.yaml").write_text(yaml.safe_dump(description, sort_keys=False), encoding="ascii")
    write_frames(result, pictures)


def _row(result: Result, objects: Objects, row: int) -> str:
    """Ultralytics takes either boxes or polygons from a data set, so with masks every row is a polygon."""
    manifest, (corner, size) = result.match.manifest, objects.track.boxes[row].reshape(2, 2)
    if result.match.masks is None:
        points = np.array([corner + size / 2, size])
    else:
        points = corner + size * _outline(objects.mask(result.match, row))
    shares = np.clip(points / (manifest.width, manifest.height), 0, 1)
    return f"{objects.categories[row]} {' '.join(f'{value:.6f}' for value in shares.ravel().tolist())}\n"


def _outline(grid: Bools | Ints) -> Floats:
    """One polygon, in shares of the box. Separate parts are joined by a line that goes there and back."""
    pixels = cv2.resize(grid.astype(np.uint8) * 255, None, fx=_OUTLINE_SCALE, fy=_OUTLINE_SCALE)
    contours = cv2.findContours((pixels >= 128).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    least = max(_MIN_PART_SHARE * max(map(cv2.contourArea, contours), default=0), 1)
    parts = [cv2.approxPolyDP(each, 1, True)[:, 0] for each in contours if cv2.contourArea(each) >= least]
    if sum(map(len, parts)) < 3:
        return np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
    points = parts[0]
    for part in parts[1:]:
        gaps = np.linalg.norm(points[:, None] - part, axis=2)
        here, there = np.unravel_index(gaps.argmin(), gaps.shape)
        points = np.concatenate([points[: here + 1], part[there:], part[: there + 1], points[here:]])
    outline: Floats = (points + 0.5) / pixels.shape[::-1]
    return outline
