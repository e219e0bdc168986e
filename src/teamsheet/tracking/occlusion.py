"""Growing a box back to the whole person where something hides a part of him.

A detector's box covers only what it sees, and a track's should cover the person, as in MOTChallenge's ground truth.
"""

from dataclasses import replace

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints, spread
from teamsheet.tracking.smoothing import LinkedDetections

# These were set by hand on the benchmark clips.
WINDOW_SECONDS = 1.01
"""A person's usual size is taken from his detections within this long."""
HEIGHT_QUANTILE, WIDTH_QUANTILE = 0.5, 0.7
"""It is these quantiles of their sizes, since being hidden only ever makes a box smaller."""
HEIGHT_TOLERANCE = 0.1
"""A box that is lower than usual by less than this, in log units, may just show another pose."""
_MOST_NEIGHBOURS = 15
"""This many detections are sampled from a window, with repeats if it has fewer."""


def restore_sizes(found: LinkedDetections, is_covered: Bools, zooms: Floats, times: Floats) -> LinkedDetections:
    """A box that is covered grows downwards, since legs are hidden far more often than heads, and to both sides.

    `zooms` has each frame's scale to the stabilised picture.
    """
    rows, boxes = np.flatnonzero(is_covered), found.boxes.copy()
    sizes = np.log(boxes[:, 2:] * zooms[found.frames, None])
    neighbours = _neighbours(found.tracklets, times[found.frames], rows)
    width = np.quantile(sizes[neighbours, 0], WIDTH_QUANTILE, axis=1) - sizes[rows, 0]
    height = np.quantile(sizes[neighbours, 1], HEIGHT_QUANTILE, axis=1) - sizes[rows, 1]
    growth = np.exp(np.column_stack([np.maximum(width, 0), height * (height > HEIGHT_TOLERANCE)]))
    boxes[rows, 0] -= boxes[rows, 2] * (growth[:, 0] - 1) / 2
    boxes[rows, 2:] *= growth
    return replace(found, boxes=boxes)


def _neighbours(tracklets: Ints, times: Floats, rows: Ints) -> Ints:
    """(row, sample): detections of the row's own tracklet, spread evenly over its window."""
    keys = times + tracklets * (np.ptp(times) + 3 * WINDOW_SECONDS)  # so that no window reaches another tracklet
    starts, stops = (np.searchsorted(keys, keys[rows] + side * WINDOW_SECONDS) for side in (-1, 1))
    return starts[:, None] + spread(stops - starts, _MOST_NEIGHBOURS)
