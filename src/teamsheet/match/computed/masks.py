"""Masks, each a small grid of bits stretched over its box."""

from typing import Any

import cv2
import numpy as np
from pycocotools import mask as rle

from teamsheet.base.arrays import Bools, Floats, Ints

MASK_SHAPE = (48, 24)
MASK_BYTES = MASK_SHAPE[0] * MASK_SHAPE[1] // 8


def pack(masks: Bools) -> Ints:
    return np.packbits(masks.reshape(len(masks), MASK_BYTES * 8), axis=1)


def unpack(packed: Ints) -> Ints:
    """Return ones and zeros, with the axes (mask, row, column)."""
    return np.unpackbits(np.asarray(packed, np.uint8), axis=-1).reshape(-1, *MASK_SHAPE)


def paint(grid: Bools | Ints, box: Floats, size: tuple[int, int]) -> dict[str, Any]:
    """Return the mask in a picture of this size as COCO's run-length encoding, without allocating the picture."""
    width, height = size
    left, top = np.clip(box[:2].round(), 0, (width - 1, height - 1)).astype(int).tolist()
    right, bottom = np.clip((box[:2] + box[2:]).round(), (left + 1, top + 1), size).astype(int).tolist()
    pixels = cv2.resize(grid.astype(np.uint8) * 255, (right - left, bottom - top))
    columns = np.pad(min(128, pixels.max()) <= pixels.T, ((0, 0), (1, 1)))
    xs, ys = np.nonzero(columns[:, 1:] != columns[:, :-1])
    counts = np.diff((left + xs) * height + top + ys, prepend=0, append=width * height)
    packed = rle.frPyObjects({"size": [height, width], "counts": counts.tolist()}, height, width)
    return {"size": [height, width], "counts": packed["counts"].decode()}
