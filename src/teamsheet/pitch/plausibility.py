"""Mistakes that landmarks can make and still fit a camera."""

import numpy as np

from teamsheet.base.arrays import Floats
from teamsheet.base.boxes import feet
from teamsheet.match import Match
from teamsheet.match.computed.cameras import PAN, TILT, centred, to_ground
from teamsheet.match.work.landmarks import Pitch
from teamsheet.pitch import advice
from teamsheet.pitch.advice import Fault
from teamsheet.pitch.fitting import FittedCamera
from teamsheet.pitch.registration import Registration
from teamsheet.pitch.standing import heights

# These were set by hand.
_HEIGHTS = (0.95, 2.7)
"""The height of a box in metres, from a child's to that of a loose box around a basketball player."""
_FEWEST_PEOPLE, _MOST_VIEWS = 5, 50
_STEEPEST = np.radians(50)
"""From further above, a box says little about height."""
_FACING_BACK = -0.7
"""The cosine of the pan of a camera that stands on the far side."""


def implausible(match: Match, registration: Registration, camera: FittedCamera, pitch: Pitch) -> Fault | None:
    if np.median(np.cos(camera.cameras[:, PAN])) < _FACING_BACK and _is_main(registration, camera):
        return advice.turned(camera.clicks.frames)
    found = _heights(match, camera, pitch)
    if len(found) >= _FEWEST_PEOPLE and not _HEIGHTS[0] < (height := float(np.median(found))) < _HEIGHTS[1]:
        return advice.wrong_scale(camera.clicks.frames, pitch, height)
    return None


def _is_main(registration: Registration, camera: FittedCamera) -> bool:
    groups = registration.links.groups(frames := registration.frames)
    return bool(groups[np.searchsorted(frames, camera.frames[0])] == np.bincount(groups).argmax())


def _heights(match: Match, camera: FittedCamera, pitch: Pitch) -> Floats:
    """In metres, of the people who stand on the pitch in its key views."""
    tracklets, size, found = match.tracklets, (match.manifest.width, match.manifest.height), list[Floats]()
    for frame, own in zip(camera.frames[:_MOST_VIEWS], camera.cameras, strict=False):
        rows = np.flatnonzero((tracklets.first <= frame) & (frame <= tracklets.last) & ~match.crops.spectators)
        boxes = tracklets.boxes[tracklets.box_index(rows, frame)]
        places = to_ground(own, centred(feet(boxes), size))
        is_on = (np.abs(places) < (pitch.length / 2, pitch.width / 2)).all(axis=1) & (own[TILT] < _STEEPEST)
        found.append(heights(own[None], boxes[is_on], size))
    return np.concatenate(found)
