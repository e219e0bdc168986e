"""The paper's linker: SORT (Bewley et al., 2016), a Kalman filter a person and a matching by IoU."""

from collections.abc import Sequence

import numpy as np
from filterpy.kalman import KalmanFilter
from scipy.optimize import linear_sum_assignment

from teamsheet.base.arrays import Floats, Ints
from teamsheet.base.boxes import areas, centres, iou
from teamsheet.tracking.frame_detections import FrameDetections

# These and the Kalman filter's noise are the values of SORT's published code.
MIN_IOU = 0.3
MAX_MISSES = 1


class _Target:
    """The state is centre, area and aspect ratio, and the speeds of the first three."""

    def __init__(self, number: int, box: Floats) -> None:
        self.number, self.misses = number, 0
        self.filter = KalmanFilter(dim_x=7, dim_z=4)
        self.filter.F = np.eye(7) + np.eye(7, k=4)
        self.filter.H = np.eye(4, 7)
        self.filter.R = np.diag([1.0, 1, 10, 10])
        self.filter.P = np.diag([10.0, 10, 10, 10, 1e4, 1e4, 1e4])
        self.filter.Q = np.diag([1.0, 1, 1, 1, 1e-2, 1e-2, 1e-4])
        self.filter.x[:4, 0] = _measurement(box)

    def predict(self) -> Floats:
        self.filter.predict()
        self.misses += 1
        area, ratio = np.maximum(self.filter.x[2:4, 0], 1e-6)
        size = np.sqrt([area * ratio, area / ratio])
        return np.concatenate([self.filter.x[:2, 0] - size / 2, size])

    def update(self, box: Floats) -> None:
        self.filter.update(_measurement(box))
        self.misses = 0


def _measurement(box: Floats) -> Floats:
    return np.array([*centres(box), areas(box), box[2] / box[3]])


def link_by_sort(frames: Sequence[FrameDetections]) -> Ints:
    """Link the detections of one shot. Returns each detection's tracklet number, frame after frame."""
    targets: list[_Target] = []
    numbers: list[int] = []
    count = 0
    for detections in frames:
        expected = np.array([target.predict() for target in targets]).reshape(-1, 4)
        overlap = iou(detections.boxes[:, None], expected)
        pairs = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
        matched = {found: targets[target] for found, target in pairs if overlap[found, target] >= MIN_IOU}
        for found, box in enumerate(detections.boxes):
            if found in matched:
                matched[found].update(box)
            else:
                matched[found] = _Target(count, box)
                targets.append(matched[found])
                count += 1
            numbers.append(matched[found].number)
        targets = [target for target in targets if target.misses <= MAX_MISSES]
    return np.array(numbers, dtype=np.int64)


def cut_overlaps(numbers: Ints, frames: Sequence[FrameDetections], max_iou: float) -> Ints:
    """The paper's rule: where two boxes overlap by more than this, both tracklets end and new ones begin."""
    crowded = np.concatenate(
        [(iou(x.boxes[:, None], x.boxes) - np.eye(len(x.boxes)) > max_iou).any(axis=1) for x in frames]
    )
    order = np.argsort(numbers, kind="stable")
    cut = np.empty_like(numbers)
    cut[order] = np.cumsum(crowded[order] | (np.diff(numbers[order], prepend=-1) > 0)) - 1
    return cut
