"""What the student sees, and how its outputs become boxes. Training and inference share this."""

import cv2
import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.base.boxes import iou
from teamsheet.video import Motion

PIXELS = 960 * 544
STRIDE = 8
MASK_CROP = (48, 96)
"""A box is stretched to this, and its mask comes at half the size."""
_MERGE_IOU = 0.55
_MAX_CANDIDATES = 1500


def input_size(size: tuple[int, int], pixels: float) -> tuple[int, int]:
    """A size of about this shape and so many pixels that the network's strides divide."""
    scale = (pixels / (size[0] * size[1])) ** 0.5
    return max(1, round(size[0] * scale / 32)) * 32, max(1, round(size[1] * scale / 32)) * 32


def motion_map(motion: Motion | None, source: tuple[int, int], size: tuple[int, int], fps: float) -> Floats:
    """For each cell, how it moves against the ground, in hundreds of input pixels a second."""
    cells = size[0] // STRIDE, size[1] // STRIDE
    if motion is None:
        return np.zeros((cells[1], cells[0], 2), np.float32)
    own = np.nan_to_num(motion.without_camera()) * (size[0] / source[0] * fps / 100)
    return np.asarray(cv2.resize(np.clip(own, -3, 3).astype(np.float32), cells), np.float32)


def decode(objectness: Floats, sides: Floats, classes: Floats, weakest: float) -> tuple[Floats, Floats, Ints]:
    """Boxes in input pixels, scores and classes. Each box is the mean of the cells that agree on it."""
    flat = objectness.ravel()
    cells = np.flatnonzero(flat > weakest)
    cells = cells[np.argsort(-flat[cells], kind="stable")[:_MAX_CANDIDATES]]
    rows, columns = np.divmod(cells, objectness.shape[1])
    reach = sides[:, rows, columns].T
    middle = (np.column_stack([columns, rows]) + 0.5) * STRIDE
    boxes = np.concatenate([middle - reach[:, :2], reach[:, :2] + reach[:, 2:]], axis=1)
    kept = np.array(cv2.dnn.NMSBoxes(boxes.tolist(), flat[cells].tolist(), 0, _MERGE_IOU), np.intp)
    overlap = iou(boxes[kept, None], boxes)
    votes = overlap * (overlap > _MERGE_IOU) * flat[cells] ** 2
    kinds = classes[:, rows[kept], columns[kept]].argmax(axis=0)
    return votes @ boxes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-9), flat[cells[kept]], kinds
