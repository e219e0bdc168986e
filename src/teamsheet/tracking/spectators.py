"""Somebody who stands still outside the playing surface counts as a spectator."""

from collections.abc import Sequence

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.base.boxes import centres
from teamsheet.base.cutouts import Cutout

# These were set by hand on the benchmark clips.
_RUN_HEIGHTS = 1.0
"""Somebody who moves this many body heights within a chunk is taking part."""
_MIN_RUNNERS = 3
"""It takes this many to show what the playing surface looks like."""
_SAME_SURFACE = 45
"""Two colours under people's feet are one surface if they are this close, in RGB."""
_MIN_SURFACE_SHARE = 0.05
"""A colour belongs to the playing surface if it is under this share of the runners."""
_FEET = 0.95
"""The surface is sampled below this share of a box's height."""


def are_spectators(members: Sequence[Ints], stabilised: Floats, cutouts: Sequence[Cutout]) -> Bools:
    """`members` has each tracklet's detections, and `stabilised` each one's box without the camera's motion."""
    runs: Bools = np.array(
        [np.ptp(centres(stabilised[m]), axis=0).max() > _RUN_HEIGHTS * np.median(stabilised[m, 3]) for m in members],
        bool,
    )
    if runs.sum() < _MIN_RUNNERS:
        return np.zeros(len(members), bool)
    colours = np.array([[_colour_underfoot(cutouts[at]) for at in m[[0, len(m) // 2, -1]]] for m in members])
    surface = colours[runs].reshape(-1, 3)
    alike = np.linalg.norm(colours[:, :, None] - surface, axis=-1) < _SAME_SURFACE
    off_the_field: Bools = alike.mean(axis=2).max(axis=1) < _MIN_SURFACE_SHARE
    return off_the_field & ~runs


def _colour_underfoot(cutout: Cutout) -> Floats:
    top = min(int(cutout.box[1] + _FEET * cutout.box[3]), len(cutout.pixels) - 1)
    colour: Floats = np.median(cutout.pixels[top:, ::2].reshape(-1, 3), axis=0)
    return colour
