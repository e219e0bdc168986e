"""Somebody who stays off the field, and does not run, counts as a spectator."""

import numpy as np

from teamsheet.base.arrays import Bools, Floats
from teamsheet.base.boxes import centres

# These were set by hand on the television clips.
_OFF_FIELD_SHARE = 0.7
"""He is off the field on at least this share of his detections."""
_RUN_HEIGHTS = 2.0
"""Somebody who moves this many body heights within a chunk is taking part, wherever he is."""


def stays_off_field(off_field: Bools, stabilised: Floats) -> bool:
    """From one tracklet's detections. `stabilised` has their boxes without the camera's motion."""
    runs = np.ptp(centres(stabilised), axis=0).max() > _RUN_HEIGHTS * np.median(stabilised[:, 3])
    return bool(off_field.mean() >= _OFF_FIELD_SHARE and not runs)
