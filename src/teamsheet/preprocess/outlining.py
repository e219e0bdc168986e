"""A mask for every box of a chunk, from a second pass over its small working copy."""

from pathlib import Path

import numpy as np

from teamsheet.match import Tracklets
from teamsheet.match.arrays import Ints
from teamsheet.match.masks import MASK_BYTES, pack
from teamsheet.preprocess.student.taught import Outliner
from teamsheet.video import Footage, to_picture


def outline_pieces(pieces: Tracklets, first: int, copy: Path, size: tuple[int, int], outliner: Outliner) -> Ints:
    """One packed mask a box. `first` is the copy's first frame in the match, and `size` the source's."""
    _, frames, _ = pieces.unroll(np.arange(len(pieces)))
    footage, masks = Footage.open([copy]), np.zeros((len(frames), MASK_BYTES), np.uint8)
    boxes = pieces.boxes * np.tile(np.divide(footage.size, size), 2)
    for number, (frame, _) in enumerate(footage.frames(1, len(footage)), first):
        if len(here := np.flatnonzero(frames == number)):
            masks[here] = pack(outliner(to_picture(frame), boxes[here]))
    return masks
