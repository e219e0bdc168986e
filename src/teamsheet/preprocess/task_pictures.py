"""A task's two pictures: a strip of the tracklet's crops, and the scene with the person marked."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from teamsheet.base.arrays import Floats, Picture
from teamsheet.base.cutouts import Cutout
from teamsheet.match import layout
from teamsheet.match.computed.pictures import TILE_SIZE, TILES, best_first
from teamsheet.video import fit

SCENE_PIXELS = 480 * 270
_PERSON_SHARE = (0.95, 0.8)
"""The most of a tile's width and height that the person's box fills."""
_MIDDLE = (0.5, 0.55)
"""Where in a tile the box's centre is. A detector's box often leaves out the top of the head."""
_CORNER_PIXELS = 12
_SCENE_MARGIN_PIXELS = 4
_GAP_PIXELS = 2
_MARK = (255, 0, 200)
_BACKGROUND = (32, 32, 32)
_TILE_QUALITY, _STRIP_QUALITY, _SCENE_QUALITY = 90, 75, 60
"""Of the JPEGs. A tile is compressed a second time as part of the strip, so it starts high."""


@dataclass(frozen=True, eq=False)
class View:
    """A person on one frame."""

    cutout: Cutout
    scene: Picture
    """The whole frame, from `shrink_scene`."""
    box: Floats
    frame_width: int
    """Of the picture in whose pixels the box is."""


@dataclass(frozen=True, eq=False)
class TaskPictures:
    """The JPEGs that were drawn for a tracklet, or for a fragment of one."""

    scores: Floats
    """Of each crop, from `picture_scores`."""
    tiles: Sequence[bytes]
    """One for each crop. It is empty unless the crop may be shown."""
    scene: bytes

    def followed_by(self, later: TaskPictures) -> TaskPictures:
        scene = self.scene if self.scores.max() >= later.scores.max() else later.scene
        return TaskPictures(np.r_[self.scores, later.scores], [*self.tiles, *later.tiles], scene)

    def files(self, media: Path, tracklet: int) -> dict[Path, bytes]:
        """What to write, in order. The strip is last, so a tracklet that has a strip has both."""
        drawn = np.flatnonzero([len(tile) for tile in self.tiles])
        strip = _draw_strip([self.tiles[crop] for crop in drawn[best_first(self.scores[drawn])]])
        return {media / layout.scene_name(tracklet): self.scene, media / layout.strip_name(tracklet): strip}


def draw_views(views: Sequence[View], scores: Floats) -> TaskPictures:
    shown = best_first(scores)
    tiles = [_draw_tile(view.cutout) if crop in shown else b"" for crop, view in enumerate(views)]
    return TaskPictures(scores, tiles, _draw_scene(views[shown[0]]))


def shrink_scene(picture: Picture) -> Picture:
    return cv2.resize(picture, fit((picture.shape[1], picture.shape[0]), SCENE_PIXELS))


def _draw_tile(cutout: Cutout) -> bytes:
    """One crop in its true proportions. Corner marks say who is meant without hiding him."""
    size = np.array(TILE_SIZE)
    scale = min(size * _PERSON_SHARE / cutout.box[2:])
    shift = size * _MIDDLE - scale * (cutout.box[:2] + cutout.box[2:] / 2)
    # Resizing and then moving is several times as quick as one cubic warp.
    scaled = cv2.resize(
        cutout.pixels,
        np.ceil(scale * np.array(cutout.pixels.shape[1::-1])).astype(int).tolist(),
        interpolation=cv2.INTER_CUBIC,
    )
    matrix = np.column_stack([np.eye(2), shift.round()])
    tile = cv2.warpAffine(scaled, matrix, TILE_SIZE, flags=cv2.INTER_NEAREST, borderValue=_BACKGROUND)
    for side in np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]):
        corner = size * _MIDDLE + side * scale * cutout.box[2:] / 2
        mark = corner - side * [(_CORNER_PIXELS, 0), (0, 0), (0, _CORNER_PIXELS)]
        cv2.polylines(tile, [mark.astype(np.int32)], False, _MARK, thickness=2)
    return _jpeg(tile, _TILE_QUALITY)


def _draw_scene(view: View) -> bytes:
    box, marked = view.box * view.scene.shape[1] / view.frame_width, view.scene.copy()
    corners = np.r_[box[:2] - _SCENE_MARGIN_PIXELS, box[:2] + box[2:] + _SCENE_MARGIN_PIXELS]
    left, top, right, bottom = corners.astype(int).tolist()
    cv2.rectangle(marked, (left, top), (right, bottom), (255, 255, 255), thickness=5)
    cv2.rectangle(marked, (left, top), (right, bottom), _MARK, thickness=2)
    return _jpeg(marked, _SCENE_QUALITY)


def _draw_strip(tiles: Sequence[bytes]) -> bytes:
    """The tiles side by side. Every strip has the same size, so that a tile's place does not depend on their number."""
    width, height = TILE_SIZE
    strip: Picture = np.full((height, TILES * (width + _GAP_PIXELS) - _GAP_PIXELS, 3), _BACKGROUND, np.uint8)
    for place, tile in enumerate(tiles):
        left = place * (width + _GAP_PIXELS)
        strip[:, left : left + width] = cv2.imdecode(np.frombuffer(tile, np.uint8), cv2.IMREAD_COLOR_RGB)
    return _jpeg(strip, _STRIP_QUALITY)


def _jpeg(picture: Picture, quality: int) -> bytes:
    bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
