"""What motion vectors say about the camera and the people."""

from dataclasses import dataclass

import cv2
import numpy as np

from teamsheet.base.arrays import Floats

BLOCK = 16
"""The side of an H.264 macroblock, in pixels of the working copy."""
# These were set by hand.
_BLOCK_STRIDE = 3
"""The camera's motion is fitted to one block in this many, in each direction."""
_MIN_VECTORS = 8
"""With fewer vectors to fit, the camera is assumed to be still."""
_INLIER_PIXELS, _RANSAC_ITERATIONS = 1.0, 100
"""RANSAC's largest error for an inlier, in pixels of the working copy, and its most iterations."""
_MIN_ZOOM, _MAX_ZOOM = 0.8, 1.25
"""A fit whose scale from one frame to the next is outside these limits is rejected."""
# The points at which a box's motion is sampled, as shares of its width and height. They cover the head and torso, where
# limbs and background interfere least.
_PROBES = np.array([(x, y) for x in (0.35, 0.5, 0.65) for y in (0.15, 0.27, 0.39, 0.51, 0.63)])


@dataclass(frozen=True, eq=False)
class Motion:
    """How one frame differs from the frame before, in pixels of the source."""

    field: Floats
    """For each block, how far its content has moved; NaN where the encoder found no match."""
    block: float
    camera: Floats
    """The scale and x, y shift that map this frame's pixels to those of the previous frame."""

    @classmethod
    def measure(cls, field: Floats, scale: float) -> Motion:
        """Fit the camera's motion to the working copy's vectors. One of its pixels is `scale` pixels of the source."""
        rows, columns = np.nonzero(~np.isnan(field[1::_BLOCK_STRIDE, 1::_BLOCK_STRIDE, 0]))
        now = (np.column_stack([columns, rows]) * _BLOCK_STRIDE + 1.5).astype(np.float32) * BLOCK  # block centres
        camera = np.array([1.0, 0.0, 0.0])
        if len(now) >= _MIN_VECTORS:
            before = now - field[1::_BLOCK_STRIDE, 1::_BLOCK_STRIDE][rows, columns]
            fit, _ = cv2.estimateAffinePartial2D(
                now, before, ransacReprojThreshold=_INLIER_PIXELS, maxIters=_RANSAC_ITERATIONS
            )
            if fit is not None and _MIN_ZOOM < fit[0, 0] < _MAX_ZOOM:
                middle = now.mean(axis=0)  # discard the fit's rotation, keeping its effect on this point
                shift = fit[:, :2] @ middle + fit[:, 2] - fit[0, 0] * middle
                camera = np.array([fit[0, 0], *(shift * scale)])
        return cls(field * np.float32(scale), BLOCK * scale, camera)

    def without_camera(self) -> Floats:
        """The motion field with the camera's motion subtracted."""
        rows, columns = self.field.shape[:2]
        middles = (np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1) + 0.5) * self.block
        own: Floats = self.field - (middles - (middles * self.camera[0] + self.camera[1:]))
        return own

    def shifts(self, boxes: Floats) -> Floats:
        """How far each box's content has moved: the median vector in the box, or the background's if it has none."""
        probes = boxes[:, None, :2] + boxes[:, None, 2:] * _PROBES
        limit = self.field.shape[1] - 1, self.field.shape[0] - 1
        cells = np.clip(probes // self.block, 0, limit).astype(np.intp)
        moves = np.sort(self.field[cells[..., 1], cells[..., 0]], axis=1)  # NaN goes last
        known = (~np.isnan(moves[..., 0])).sum(axis=1)
        each = np.arange(len(boxes))
        median = (moves[each, np.maximum(known - 1, 0) // 2] + moves[each, known // 2]) / 2
        middle = probes[:, len(_PROBES) // 2]
        background = (middle - self.camera[1:]) / self.camera[0] - middle
        shifts: Floats = np.where(known[:, None] > 0, median, background)
        return shifts
