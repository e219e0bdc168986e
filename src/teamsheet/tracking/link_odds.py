"""How likely a detection is to continue a tracklet, judged by place, size and colours.

Distances are in body heights. The constants were set by hand on the benchmark clips, and `python -m benchmarks.fit
linking` compares them with the most likely ones.
"""

from dataclasses import dataclass

import numpy as np

from teamsheet.base.arrays import Floats, student_t
from teamsheet.base.boxes import centres, iou
from teamsheet.tracking.duplicates import overlapping
from teamsheet.tracking.frame_detections import FrameDetections

DETECTOR_JITTER = 0.055
"""The spread of a detection's centre around the true one."""
VECTOR_DRIFT = 0.1
"""The spread that carrying a box by the motion vectors adds each second."""
HEIGHT_JITTER = 0.18
"""The spread of the log of the ratio between two detections' heights."""
PLACE_TAILS, HEIGHT_TAILS = 3.0, 3.0
"""The degrees of freedom of the t distributions of place and height. Fewer allow for more outliers."""
NEWCOMER_AREA = 400.0
"""Somebody new turns up about once in this many square body heights, on each detection frame."""
SAME_COLOURS = 0.86
"""An overlap of colour histograms above this is no reason for doubt."""
COLOUR_PENALTY = 21.0
"""The log odds that a link loses for each unit of overlap below that."""
SCORE_POWER = 2.0
"""A detection's score to this power is the chance that it shows a person of its own."""
OVERLAPPED_CHANCE = 0.6
"""That chance is multiplied by this if the box lies on one with a higher score."""
GROWTH_ALLOWANCE = 0.9
"""A box that gains or loses a limb moves its centre by half its change in size. This share of that is no distance."""
WIDTH_AS_HEIGHT = 1.5
"""Somebody who crouches, or shows only head and chest, counts as at least this many times as tall as he is wide."""

# MV-Soccer gives the form of Motion IoU and no values, so these are set by hand.
ALIGNMENT_SPEED = 3.0
"""The spread of the difference in speed between two boxes on one person, in body heights a second."""
_EVEN_MOTION_IOU, _MOTION_IOU_POWER = 0.1, 4
"""A link with this Motion IoU has even odds, which grow with this power of it."""


@dataclass(frozen=True, eq=False)
class LinkCues:
    """How tracklets and detections differ. The arrays broadcast to (tracklet, detection)."""

    distances: Floats
    """From where the motion vectors have carried the tracklet's box."""
    seconds: Floats
    """Since the tracklet's last detection."""
    growth: Floats
    """The log of the ratio of the heights."""
    colour_overlaps: Floats

    @classmethod
    def of(cls, carried: Floats, colours: Floats, seconds: Floats, found: FrameDetections) -> LinkCues:
        sizes = (carried[:, None, 2:] + found.boxes[:, 2:]) / 2
        heights = np.maximum(sizes[..., 1], WIDTH_AS_HEIGHT * sizes[..., 0])
        allowance = GROWTH_ALLOWANCE * np.abs(carried[:, None, 2:] - found.boxes[:, 2:]) / 2
        offsets = np.maximum(np.abs(centres(carried)[:, None] - centres(found.boxes)) - allowance, 0)
        return cls(
            np.linalg.norm(offsets, axis=-1) / heights,
            seconds[:, None],
            np.log(found.boxes[:, 3] / carried[:, None, 3]),
            colours @ found.colours.T,
        )

    def odds(self) -> Floats:
        """How much likelier each detection is to continue each tracklet than to be somebody new, if both are people."""
        spread = np.hypot(DETECTOR_JITTER, VECTOR_DRIFT * self.seconds)
        place = NEWCOMER_AREA / (2 * np.pi * spread**2) * student_t(self.distances / spread, PLACE_TAILS, dimensions=2)
        size = student_t(self.growth / HEIGHT_JITTER, HEIGHT_TAILS, dimensions=1)
        colour = np.exp(-COLOUR_PENALTY * np.maximum(SAME_COLOURS - self.colour_overlaps, 0))
        odds: Floats = place * size * colour
        return odds


def chance_of_person(found: FrameDetections) -> Floats:
    is_overlapped = (overlapping(found.boxes) & (found.scores > found.scores[:, None])).any(axis=1)
    chances: Floats = found.scores**SCORE_POWER * np.where(is_overlapped, OVERLAPPED_CHANCE, 1)
    return chances


def motion_iou(boxes: Floats, speeds: Floats, other_boxes: Floats, other_speeds: Floats) -> Floats:
    """MV-Soccer's IoU times its motion alignment factor, which it leaves undefined.

    Ours is a Gaussian of the difference in speed. Unlike a cosine, that is defined for people who stand still.
    """
    alignment = np.exp(-0.5 * ((speeds[:, None] - other_speeds) ** 2).sum(axis=-1) / ALIGNMENT_SPEED**2)
    weighted: Floats = iou(boxes[:, None], other_boxes) * alignment
    return weighted


def motion_iou_odds(motion_ious: Floats) -> Floats:
    return (motion_ious / _EVEN_MOTION_IOU) ** _MOTION_IOU_POWER
