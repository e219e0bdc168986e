"""Reading a tracklet's best picture from its strip."""

import cv2
import numpy as np

from teamsheet.base.arrays import Picture
from teamsheet.match import Match, layout
from teamsheet.match.computed.pictures import TILE_SIZE


def first_tile(match: Match, tracklet: int) -> Picture | None:
    """At half its size. None for a part of a split that has never been served, and so has no strip."""
    path = match.folder / layout.MEDIA / layout.strip_name(tracklet)
    if not path.is_file() or path.is_symlink():  # a link in somebody else's folder could point at any picture
        return None
    strip = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_REDUCED_COLOR_2)
    return None if strip is None else np.ascontiguousarray(strip[:, : TILE_SIZE[0] // 2, ::-1], np.uint8)
