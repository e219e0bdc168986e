"""Keeping the crowd out of the task list."""

from collections.abc import Sequence

import numpy as np

from teamsheet.appearance import Cutout
from teamsheet.match.arrays import Bools, Floats, Ints
from teamsheet.match.boxes import centres

_RUN = 1.0
"""Body heights. Whoever covers this much ground within a chunk is taking part."""
_SAME_GROUND = 45
"""Distance in RGB."""
_MIN_RUNNERS = 3


def are_spectators(members: Sequence[Ints], ground: Floats, cutouts: Sequence[Cutout]) -> Bools:
    """Those who stay put, and whose feet are not on the surface that the runners run on, whatever that is.

    `members` has each piece's detections, and `ground` each detection's box with the camera's motion taken out.
    """
    runs: Bools = np.array(
        [np.ptp(centres(ground[m]), axis=0).max() > _RUN * np.median(ground[m, 3]) for m in members], bool
    )
    if runs.sum() < _MIN_RUNNERS:
        return np.zeros(len(members), bool)
    footing = np.array([[_footing(cutouts[at]) for at in m[[0, len(m) // 2, -1]]] for m in members])
    surface = footing[runs].reshape(-1, 3)
    alike = np.linalg.norm(footing[:, :, None] - surface, axis=-1) < _SAME_GROUND
    off_the_field: Bools = alike.mean(axis=2).max(axis=1) < 0.05
    return off_the_field & ~runs


def _footing(cutout: Cutout) -> Floats:
    """The colour around the feet."""
    top = min(int(cutout.box[1] + 0.95 * cutout.box[3]), len(cutout.pixels) - 1)
    colour: Floats = np.median(cutout.pixels[top:, ::2].reshape(-1, 3), axis=0)
    return colour
