"""Searching a part of the picture a second time, magnified, where the first search is likely to have missed people."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from teamsheet.base.arrays import Floats, Ints, Picture
from teamsheet.base.boxes import SAME_BOX_IOU, areas, centres, iou
from teamsheet.detection.detections import SURE_SCORE, Detections
from teamsheet.detection.surface import Surface

# These were set by hand on the benchmark clips.
CROWD, CROWD_IOU = 4, 0.2
"""A crowd is at least this many people on the field whose boxes each overlap another by more than this IoU."""
_MAX_CROWD_HEIGHT, _CROWD_WINDOW = 0.14, 1 / 2
"""A crowd of people who are at most this share of the picture's height is searched in a window of the second share."""
_COMPACT_SHARE = 0.8
"""So are all the players, if one such window holds this share of their boxes' area. A far, fixed camera shows them so.
It is about 0.55 for a broadcast's wide view."""
_FULL_STAND = 8
"""With this many spectators found, a stand is using up the queries of a detector such as DETR, which has only 100."""
_MAX_STAND_HEIGHT, _STAND_WINDOW = 0.5, 2 / 3
"""Unless a player is taller than the first share, a window of the second is then searched around the players."""
_EDGE_MARGIN = 0.7
"""The second search is not used within this many body heights of its edge, which may cut people off."""
_UNCONFIRMED_SCORE = 0.8
"""The most that a box keeps of its score if the second search does not find it too."""

SearchPart = Callable[[Picture], Detections]


class Window(NamedTuple):
    box: Ints
    margin: float
    """Along its edge, in pixels."""
    is_compact: bool = False
    """Whether it holds nearly all the players, and shows them twice as large."""


def look_closer(found: Detections, picture: Picture, search: SearchPart, has_queries: bool) -> Detections:
    window = choose_window(found, picture, has_queries)
    return search_window(found, picture, search, window) if window else found


def search_window(found: Detections, picture: Picture, search: SearchPart, window: Window) -> Detections:
    """In the middle of the window, the boxes of the second search replace those of the first."""
    (left, top, width, height), margin, _ = window
    near = search(picture[top : top + height, left : left + width])
    closer = near.boxes + np.r_[left, top, 0, 0]
    low, high, size = np.array([left, top]), np.array([left + width, top + height]), picture.shape[1::-1]
    low, high = np.where(low > 0, low + margin, 0), np.where(high < size, high - margin, size)
    old, new = (((centres(boxes) > low) & (centres(boxes) < high)).all(axis=1) for boxes in (found.boxes, closer))
    # Somebody whom only the first search found stays, as a weak detection.
    is_missed = iou(found.boxes[:, None], closer[new]).max(axis=1, initial=0) < SAME_BOX_IOU
    kept, scores = ~old | is_missed, np.where(old, np.minimum(found.scores, _UNCONFIRMED_SCORE), found.scores)
    return Detections.tidy(
        np.concatenate([found.boxes[kept], closer[new]]),
        np.concatenate([scores[kept], near.scores[new]]),
        picture,
        np.concatenate([found.roles[kept], near.roles[new]]),
        found.balls,
    )


def choose_window(found: Detections, picture: Picture, has_queries: bool) -> Window | None:
    """None if a second search would not help.

    `has_queries` says whether the detector finds only a fixed number of people, as DETR does and the student does not.
    """
    if len(found.boxes) < CROWD:
        return None
    off_field, size = Surface.find(picture, found).off_field, np.array(picture.shape[1::-1])
    players = found.boxes[(found.scores > SURE_SCORE) & ~off_field]
    if len(players) >= CROWD and np.average(players[:, 3], weights=areas(players)) <= _MAX_CROWD_HEIGHT * size[1]:
        together = _most_in_one_window(players, size)
        if areas(together).sum() >= _COMPACT_SHARE * areas(players).sum():
            middle = (centres(together).min(axis=0) + centres(together).max(axis=0)) / 2
            return _window_at(middle, together, size, _CROWD_WINDOW)._replace(is_compact=True)
    crowd = players[(iou(players[:, None], players) > CROWD_IOU).sum(axis=1) > 1]
    if len(crowd) >= CROWD and np.median(crowd[:, 3]) <= _MAX_CROWD_HEIGHT * size[1]:
        return _window_at(np.median(centres(crowd), axis=0), crowd, size, _CROWD_WINDOW)
    is_stand_full = has_queries and off_field.sum() >= _FULL_STAND
    if is_stand_full and len(players) and players[:, 3].max() <= _MAX_STAND_HEIGHT * size[1]:
        return _window_at(np.median(centres(players), axis=0), players, size, _STAND_WINDOW)
    return None


def _most_in_one_window(people: Floats, size: Ints) -> Floats:
    """The people with the most area who fit inside one window's margin. By area, a seated bench counts for little."""
    room = size * _CROWD_WINDOW - 2 * _EDGE_MARGIN * np.median(people[:, 3])
    offsets = centres(people) - centres(people)[:, None]
    in_columns, in_rows = np.moveaxis((offsets >= 0) & (offsets <= room), 2, 0)
    left, top = divmod(int((in_columns * areas(people) @ in_rows.T).argmax()), len(people))
    inside: Floats = people[in_columns[left] & in_rows[top]]
    return inside


def _window_at(middle: Floats, people: Floats, size: Ints, share: float) -> Window:
    sides = (size * share).astype(int)
    corner = np.clip(middle - sides / 2, 0, size - sides).astype(int)
    return Window(np.r_[corner, sides], _EDGE_MARGIN * float(np.median(people[:, 3])))
