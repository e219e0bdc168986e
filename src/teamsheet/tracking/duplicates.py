"""Telling a second box on somebody from a person who is partly hidden behind him."""

from collections.abc import Sequence

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.base.boxes import areas, intersection, iou
from teamsheet.tracking.frame_detections import FrameDetections

# These were set by hand on the benchmark clips.
OVERLAP_IOU, OVERLAP_SHARE = 0.4, 0.85
"""Two boxes may be on one person if they have this IoU, or if one has this share of the other inside it."""
BRIEF_SECONDS, DUPLICATE_SHARE = 0.5, 0.7
"""A tracklet that is shorter than the first is a duplicate if the second share of its boxes so lie on a longer one."""


def overlapping(boxes: Floats) -> Bools:
    """(box, box): whether the two may be on one person."""
    inside = intersection(boxes[:, None], boxes) > OVERLAP_SHARE * np.minimum.outer(areas(boxes), areas(boxes))
    overlaps: Bools = inside | (iou(boxes[:, None], boxes) > OVERLAP_IOU)
    return overlaps


def are_duplicates(frames: Sequence[FrameDetections], tracklets: Ints, seconds: Floats) -> Bools:
    """For each tracklet. `tracklets` has each detection's, frame after frame, and `seconds` each one's length."""
    lengths = np.split(seconds[tracklets], np.cumsum([len(found.boxes) for found in frames])[:-1])
    on_longer = [
        (overlapping(found.boxes) & (own > own[:, None])).any(axis=1)
        for found, own in zip(frames, lengths, strict=True)
    ]
    shares = np.bincount(tracklets, np.concatenate(on_longer)) / np.bincount(tracklets)
    duplicates: Bools = (seconds < BRIEF_SECONDS) & (shares >= DUPLICATE_SHARE)
    return duplicates
