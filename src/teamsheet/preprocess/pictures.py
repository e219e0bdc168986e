"""Task pictures: a strip of a tracklet's crops, and the scene with the person marked."""

from collections.abc import Sequence

import cv2
import numpy as np

from teamsheet.appearance import Cutout
from teamsheet.match.arrays import Floats, Ints, Picture
from teamsheet.video import fit

TILES = 6
TILE_SIZE = (150, 250)
SCENE_PIXELS = 480 * 270
_MARK = (255, 0, 200)
_BACKGROUND = (32, 32, 32)


def most_telling(legibility: Floats) -> Ints:
    """The most legible crop of each part of a tracklet, so that a change of person would show."""
    parts = np.array_split(np.arange(len(legibility)), min(TILES, len(legibility)))
    return np.array([part[legibility[part].argmax()] for part in parts])


def thumbnail(picture: Picture) -> Picture:
    return cv2.resize(picture, fit((picture.shape[1], picture.shape[0]), SCENE_PIXELS))


def draw_tile(cutout: Cutout) -> bytes:
    """One crop in its true proportions. Corner marks say who is meant without hiding him."""
    size = np.array(TILE_SIZE)
    scale = min(size * (0.95, 0.84) / cutout.box[2:])
    shift = size / 2 - scale * (cutout.box[:2] + cutout.box[2:] / 2)
    matrix = np.column_stack([scale * np.eye(2), shift])
    tile = cv2.warpAffine(cutout.pixels, matrix, TILE_SIZE, flags=cv2.INTER_CUBIC, borderValue=_BACKGROUND)
    for side in np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]):
        corner = size / 2 + side * scale * cutout.box[2:] / 2
        mark = corner - side * [(12, 0), (0, 0), (0, 12)]
        cv2.polylines(tile, [mark.astype(np.int32)], False, _MARK, 2)
    return _jpeg(tile, 90)


def draw_scene(scene: Picture, box: Floats) -> bytes:
    """`box` is in pixels of `scene`."""
    left, top, right, bottom = np.r_[box[:2] - 4, box[:2] + box[2:] + 4].astype(int).tolist()
    marked = scene.copy()
    cv2.rectangle(marked, (left, top), (right, bottom), (255, 255, 255), 5)
    cv2.rectangle(marked, (left, top), (right, bottom), _MARK, 2)
    return _jpeg(marked, 60)


def draw_strip(tiles: Sequence[bytes]) -> bytes:
    """The tiles side by side, always at one size so that the labelling screen keeps still."""
    width, height = TILE_SIZE
    strip: Picture = np.full((height, TILES * (width + 2) - 2, 3), _BACKGROUND, np.uint8)
    for place, tile in enumerate(tiles):
        left = place * (width + 2)
        strip[:, left : left + width] = cv2.imdecode(np.frombuffer(tile, np.uint8), cv2.IMREAD_COLOR_RGB)
    return _jpeg(strip, 75)


def _jpeg(picture: Picture, quality: int) -> bytes:
    bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1])[1].tobytes()
