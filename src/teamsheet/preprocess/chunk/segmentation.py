"""A mask for every box of a chunk, from a second pass over its small working copy."""

from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Ints
from teamsheet.detection.student.inference import Segmenter
from teamsheet.match import Tracklets
from teamsheet.match.computed.masks import MASK_BYTES, pack
from teamsheet.video import Footage, to_picture


def segment(fragments: Tracklets, first: int, copy: Path, size: tuple[int, int], segmenter: Segmenter) -> Ints:
    """One packed mask a box. `first` is the copy's first frame in the match, and `size` the source's."""
    _, frames, _ = fragments.unroll(np.arange(len(fragments)))
    footage, masks = Footage.open([copy]), np.zeros((len(frames), MASK_BYTES), np.uint8)
    boxes = fragments.boxes * np.tile(np.divide(footage.size, size), 2)
    for number, (frame, _) in enumerate(footage.frames(1, len(footage)), first):
        if len(here := np.flatnonzero(frames == number)):
            masks[here] = pack(segmenter(to_picture(frame), boxes[here]))
    return masks
