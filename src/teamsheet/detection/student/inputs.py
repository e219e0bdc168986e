"""Preparing the student's inputs, and decoding its outputs into boxes. Training and inference share this."""

import cv2
import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.base.boxes import iou
from teamsheet.video import Motion

PIXELS = 960 * 544
STRIDE = 8
"""The side of one cell of the network's output, in input pixels."""
MASK_CROP = (48, 96)
"""The width and height to which a box is resized for the mask head. Its mask has half that width and height."""
_MERGE_IOU = 0.55
"""Boxes of cells that overlap by more than this IoU are merged into one."""
_MAX_CANDIDATES = 1500
"""At most this many cells, those with the highest objectness, are decoded."""
_COARSEST_STRIDE = 32
"""The stride of the network's coarsest layer. The input's width and height must be multiples of it."""
_SPEED_UNIT, _MAX_SPEED = 100, 3
"""Motion is given in units of this many input pixels a second, and clipped to this many units. Set by hand."""


def input_size(size: tuple[int, int], pixels: float) -> tuple[int, int]:
    """Return a size that the network accepts, with about the aspect ratio of `size` and about `pixels` pixels."""
    scale = (pixels / (size[0] * size[1])) ** 0.5
    width, height = (max(1, round(side * scale / _COARSEST_STRIDE)) * _COARSEST_STRIDE for side in size)
    return width, height


def motion_map(motion: Motion | None, source: tuple[int, int], size: tuple[int, int], fps: float) -> Floats:
    """Each cell's velocity with the camera's motion subtracted, in hundreds of input pixels a second."""
    cells = size[0] // STRIDE, size[1] // STRIDE
    if motion is None:
        return np.zeros((cells[1], cells[0], 2), np.float32)
    own = np.nan_to_num(motion.without_camera()) * (size[0] / source[0] * fps / _SPEED_UNIT)
    return np.asarray(cv2.resize(np.clip(own, -_MAX_SPEED, _MAX_SPEED).astype(np.float32), cells), np.float32)


def decode(objectness: Floats, sides: Floats, classes: Floats, weakest: float) -> tuple[Floats, Floats, Ints]:
    """Return boxes in input pixels, scores and classes.

    Each peak of the objectness gives a box, which is a weighted mean of those of the cells that agree with it.
    """
    flat = objectness.ravel()
    cells = np.flatnonzero(flat > weakest)
    cells = cells[np.argsort(-flat[cells], kind="stable")[:_MAX_CANDIDATES]]
    rows, columns = np.divmod(cells, objectness.shape[1])
    reach = sides[:, rows, columns].T
    middle = (np.column_stack([columns, rows]) + 0.5) * STRIDE
    boxes = np.concatenate([middle - reach[:, :2], reach[:, :2] + reach[:, 2:]], axis=1)
    peaks = np.flatnonzero(flat[cells] >= cv2.dilate(objectness, np.ones((3, 3), np.uint8))[rows, columns])
    kept = peaks[np.array(cv2.dnn.NMSBoxes(boxes[peaks].tolist(), flat[cells[peaks]].tolist(), 0, _MERGE_IOU), np.intp)]
    overlap = iou(boxes[kept, None], boxes)
    votes = overlap * (overlap > _MERGE_IOU) * flat[cells] ** 2
    kinds = classes[:, rows[kept], columns[kept]].argmax(axis=0)
    return votes @ boxes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-9), flat[cells[kept]], kinds
