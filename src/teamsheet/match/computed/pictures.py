"""Which of a tracklet's crops are shown to the annotator, and in what order."""

import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.match.computed.tracklets import Crops, Tracklets

TILES = 6
"""A strip has room for this many crops. A tracklet with fewer leaves the rest empty."""
TILE_SIZE = (150, 250)
CLEAR_PIXELS = 130
"""On somebody shorter than this, a number is hard to read, and a fold in the shirt looks like a 1, 2 or 5."""
# These were set by hand, from contact sheets of rugby-tv and soccer-broadcast.
_SIZE_POWER = 0.5
"""Larger is still better once a person is legible, but not in proportion."""
_EDGE_PIXELS, _HEADLESS_SHARE = 3, 0.25
"""A box this near to the top of the picture has probably lost its head, and keeps this share of its score."""
_UPRIGHT_WIDTH = 0.55
"""A box that is wider than this, in its own heights, is of somebody who has fallen or of two people."""
_NUMBER_BONUS, _NUMBER_SCORE_POWER = 6, 4
"""A sure read multiplies the score by one more than the first. The second discounts a doubtful read."""


def recognisability(tracklets: Tracklets, crops: Crops) -> Floats:
    """Each crop's legibility, lowered where the head is cut off."""
    shares: Floats = crops.legibility * np.where(_boxes(tracklets, crops)[:, 1] < _EDGE_PIXELS, _HEADLESS_SHARE, 1)
    return shares


def picture_scores(tracklets: Tracklets, crops: Crops, frame_height: int) -> Floats:
    """How much each crop helps a person to tell who it is."""
    is_clear = np.maximum(
        np.minimum(crops.heights * frame_height / CLEAR_PIXELS, 1) ** 2, np.char.str_len(crops.numbers) - 1
    )
    widths, heights = _boxes(tracklets, crops)[:, 2:].T
    upright = np.minimum(_UPRIGHT_WIDTH * heights / np.maximum(widths, 1), 1)
    number = 1 + _NUMBER_BONUS * is_clear * crops.number_scores**_NUMBER_SCORE_POWER
    scores: Floats = (
        recognisability(tracklets, crops)
        * crops.visibility
        * crops.heights**_SIZE_POWER
        * crops.scores
        * upright
        * number
    )
    return scores


def _boxes(tracklets: Tracklets, crops: Crops) -> Floats:
    """A chunk's last crop can lie one frame beyond its fragment."""
    return tracklets.boxes[tracklets.box_index(crops.rows, np.minimum(crops.frames, tracklets.last[crops.rows]))]


def best_first(scores: Floats) -> Ints:
    """Of one tracklet's crops: the best from each of TILES equal stretches, so that a change of person would show."""
    stretches = np.array_split(np.arange(len(scores)), min(TILES, len(scores)))
    chosen = np.array([stretch[scores[stretch].argmax()] for stretch in stretches])
    return np.take(chosen, np.argsort(-scores[chosen], kind="stable"))
