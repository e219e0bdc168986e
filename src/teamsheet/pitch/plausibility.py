"""Mistakes that landmarks can make and still fit a camera."""

from collections import Counter

import numpy as np

from teamsheet.base.arrays import Floats
from teamsheet.base.boxes import feet
from teamsheet.match import Match
from teamsheet.match.computed.cameras import PAN, TILT, centred, project, to_ground
from teamsheet.match.work.landmarks import Pitch
from teamsheet.pitch import advice
from teamsheet.pitch.advice import Fault
from teamsheet.pitch.fitting import FittedCamera, linked_groups
from teamsheet.pitch.registration import Registration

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
    heights = _heights(match, camera, pitch)
    if len(heights) >= _FEWEST_PEOPLE and not _HEIGHTS[0] < (height := float(np.median(heights))) < _HEIGHTS[1]:
        return advice.wrong_scale(camera.clicks.frames, pitch, height)
    return None


def _is_main(registration: Registration, camera: FittedCamera) -> bool:
    links = registration.links
    frames = np.union1d(links.frames, list(registration.keys))
    groups = linked_groups(frames, links)
    return bool(groups[np.searchsorted(frames, camera.frames[0])] == Counter(groups.tolist()).most_common(1)[0][0])


def _heights(match: Match, camera: FittedCamera, pitch: Pitch) -> Floats:
    """In metres, of the people who stand on the pitch in its key views."""
    tracklets, size, found = match.tracklets, (match.manifest.width, match.manifest.height), [np.empty(0)]
    for frame, own in zip(camera.frames[:_MOST_VIEWS], camera.cameras, strict=False):
        rows = np.flatnonzero((tracklets.first <= frame) & (frame <= tracklets.last) & ~match.crops.spectators)
        boxes = tracklets.boxes[tracklets.box_index(rows, frame)]
        places = to_ground(own, points := centred(feet(boxes), size))
        metre = max(size) * (points - project(own, places, height=1))[:, 1]
        is_on = (np.abs(places) < (pitch.length / 2, pitch.width / 2)).all(axis=1) & (own[TILT] < _STEEPEST)
        found.append(boxes[is_on, 3] / metre[is_on])
    return np.concatenate(found)
