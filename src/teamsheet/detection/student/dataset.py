"""Reading a data set in the YOLO segmentation layout."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import platformdirs
import yaml

from teamsheet.base.arrays import Bools, Floats, Ints, Picture
from teamsheet.base.errors import TeamsheetError
from teamsheet.detection.student.inputs import input_size
from teamsheet.detection.student.samples import TrainingSample, masked_crop
from teamsheet.readers.tables import read_text
from teamsheet.video.stills import is_still, read_still

_MAX_FROM_CENTRE = 0.6
"""A label's coordinates must be this close to 0.5, so they may lie a little outside the picture. Set by hand."""
_SUBPIXEL_BITS = 4
"""Polygons are drawn in OpenCV's fixed-point coordinates with this many fractional bits."""


@dataclass(frozen=True, eq=False)
class Still:
    """One picture and its objects, in its pixels."""

    picture: Picture
    classes: Ints
    boxes: Floats
    polygons: list[Floats | None]
    """None for an object that has only a box. Such an object is not used to train the mask head."""

    @classmethod
    def read(cls, path: Path, classes: int) -> Still:
        picture = read_still(path)
        if picture is None:
            raise TeamsheetError(f"{path} is not a picture that can be read.")
        labels = Path("/labels/".join(path.as_posix().rsplit("/images/", 1))).with_suffix(".txt")
        kinds, boxes, polygons = [], [], []
        for line, row in enumerate(read_text(labels, 50).splitlines() if labels.exists() else (), 1):
            if row.strip():
                kind, points = _parse(row, classes, f"{labels}, line {line}")
                points = points * picture.shape[1::-1]
                corners = points[0] + [[-0.5], [0.5]] * points[1] if len(points) == 2 else points
                if np.ptp(corners, axis=0).min() >= 1:
                    kinds.append(kind)
                    boxes.append([*corners.min(axis=0), *np.ptp(corners, axis=0)])
                    polygons.append(points if len(points) > 2 else None)
        return cls(picture, np.array(kinds, np.int64), np.array(boxes).reshape(-1, 4), polygons)

    def mask(self, index: int) -> Bools:
        """The object's mask, at the size of the picture. For an object without a polygon, it is the filled box."""
        left, top, width, height = self.boxes[index]
        polygon = self.polygons[index]
        points = np.add([left, top], [[0, 0], [width, 0], [width, height], [0, height]]) if polygon is None else polygon
        canvas = np.zeros(self.picture.shape[:2], np.uint8)
        cv2.fillPoly(canvas, [((points - 0.5) * 2**_SUBPIXEL_BITS).round().astype(np.int32)], [1], shift=_SUBPIXEL_BITS)
        return canvas.astype(bool)

    def sample(self, pixels: int) -> TrainingSample:
        source = self.picture.shape[1], self.picture.shape[0]
        size = input_size(source, pixels)
        drawn = [index for index, polygon in enumerate(self.polygons) if polygon is not None]
        return TrainingSample(
            TrainingSample.compress(cv2.resize(self.picture, size, interpolation=cv2.INTER_AREA)),
            None,
            self.boxes * np.tile(np.divide(size, source), 2),
            self.classes,
            np.ones(len(self.boxes), bool),
            [masked_crop(self.picture, self.mask(index), self.boxes[index]) for index in drawn],
        )


@dataclass(frozen=True)
class DataSet:
    classes: list[str]
    train: list[Path]
    valid: list[Path]

    @classmethod
    def read(cls, path: Path) -> DataSet:
        try:
            data = yaml.safe_load(read_text(path, 5))
            names = data["names"]
            classes = [str(names[index]) for index in range(len(names))]
            splits = data["train"], data.get("val") or data["valid"]
        except (yaml.YAMLError, KeyError, TypeError) as error:
            raise TeamsheetError(
                f"{path} needs the keys train, val and names, with classes numbered from 0."
            ) from error
        roots = _roots(path, Path(str(data.get("path") or "")).expanduser())
        root = next((root for root in roots if _place(root, _entries(splits[0])[0]).exists()), roots[0])
        return cls(classes, *(_pictures(root, split, path) for split in splits))


def _roots(config: Path, named: Path) -> list[Path]:
    """Return the folders that the YAML file's `path` may refer to, in the order in which to try them.

    It may be relative to the file's folder or, as in Ultralytics, to the current folder or a datasets folder. The last
    candidate is the file's folder itself, for a data set that was moved together with the file.
    """
    settings = platformdirs.user_config_path("Ultralytics", appauthor=False, roaming=True) / "settings.json"
    datasets = json.loads(settings.read_bytes()).get("datasets_dir", "datasets") if settings.exists() else "datasets"
    bases = (config.parent, Path(), Path(datasets), Path("..", "datasets"), config.absolute().parent / "datasets")
    return [*(base / named for base in bases), config.parent]


def _entries(split: object) -> list[str]:
    return list(map(str, split)) if isinstance(split, list) and split else [str(split)]


def _place(root: Path, entry: str) -> Path:
    """Resolve a train or val entry. Roboflow writes ../train/images for a folder that is next to the YAML file."""
    return root / entry if (root / entry).exists() else root / entry.removeprefix("../")


def _pictures(root: Path, split: str | list[str], config: Path) -> list[Path]:
    found = []
    for entry in _entries(split):
        place = _place(root, entry)
        if place.is_file():
            found += [place.parent / line.strip() for line in read_text(place, 100).splitlines() if line.strip()]
        else:
            found += sorted(filter(is_still, place.rglob("*")))
    if not found:
        raise TeamsheetError(f"{config} names {split}, where there are no pictures.")
    return [file.absolute() for file in found]


def _parse(row: str, classes: int, where: str) -> tuple[int, Floats]:
    try:
        kind, *numbers = map(float, row.split())
        points = np.array(numbers).reshape(-1, 2)
    except ValueError:
        kind, points = -1, np.empty((0, 2))
    if kind not in range(classes) or len(points) < 2 or not (np.abs(points - 0.5) < _MAX_FROM_CENTRE).all():
        raise TeamsheetError(
            f"{where}: expected a class from 0 to {classes - 1}, then a box or a polygon in shares of the picture."
        )
    return int(kind), points
