"""What motion vectors say about the camera, the people and the cuts."""

from dataclasses import dataclass

import cv2
import numpy as np

from teamsheet.base.arrays import Floats

BLOCK = 16
# Where in a box its motion is read: the head and trunk, which limbs and background disturb least.
_PROBES = np.array([(x, y) for x in (0.35, 0.5, 0.65) for y in (0.15, 0.27, 0.39, 0.51, 0.63)])


@dataclass(frozen=True, eq=False)
class Motion:
    """How one frame differs from the frame before, in pixels of the source."""

    field: Floats
    """For each block, how far its content has moved; NaN where the encoder found no match."""
    block: float
    camera: Floats
    """Scale, x and y that take this frame's pixels to those of the frame before."""

    @classmethod
    def measure(cls, field: Floats, scale: float) -> "Motion":
        """From the working copy's vectors, whose pixels are `scale` pixels of the source."""
        rows, columns = np.nonzero(~np.isnan(field[1::3, 1::3, 0]))
        now = (np.column_stack([columns, rows]) * 3 + 1.5).astype(np.float32) * BLOCK
        camera = np.array([1.0, 0.0, 0.0])
        if len(now) >= 8:
            before = now - field[1::3, 1::3][rows, columns]
            fit, _ = cv2.estimateAffinePartial2D(now, before, ransacReprojThreshold=1.0, maxIters=100)
            if fit is not None and 0.8 < fit[0, 0] < 1.25:
                middle = now.mean(axis=0)  # drop the rotation about here
                shift = fit[:, :2] @ middle + fit[:, 2] - fit[0, 0] * middle
                camera = np.array([fit[0, 0], *(shift * scale)])
        return cls(field * np.float32(scale), BLOCK * scale, camera)

    @property
    def novelty(self) -> float:
        """The share of the picture that the frame before does not explain."""
        return float(np.isnan(self.field[..., 0]).mean())

    def without_camera(self) -> Floats:
        """The field, less the camera's part in it."""
        rows, columns = self.field.shape[:2]
        middles = (np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1) + 0.5) * self.block
        own: Floats = self.field - (middles - (middles * self.camera[0] + self.camera[1:]))
        return own

    def shifts(self, boxes: Floats) -> Floats:
        """How far each box's content has moved: the median of its blocks, or else as the background."""
        probes = boxes[:, None, :2] + boxes[:, None, 2:] * _PROBES
        limit = self.field.shape[1] - 1, self.field.shape[0] - 1
        cells = np.clip(probes // self.block, 0, limit).astype(np.intp)
        moves = np.sort(self.field[cells[..., 1], cells[..., 0]], axis=1)  # NaN goes last
        known = (~np.isnan(moves[..., 0])).sum(axis=1)
        each = np.arange(len(boxes))
        median = (moves[each, np.maximum(known - 1, 0) // 2] + moves[each, known // 2]) / 2
        middle = probes[:, len(_PROBES) // 2]
        background = (middle - self.camera[1:]) / self.camera[0] - middle
        return np.where(known[:, None] > 0, median, background)
