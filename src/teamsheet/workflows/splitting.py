"""Task pictures for the parts of a split tracklet, cut from the working copy."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from teamsheet.appearance import Cutout
from teamsheet.match import Match, layout
from teamsheet.match.arrays import Ints
from teamsheet.match.files import write_bytes
from teamsheet.preprocess.pictures import draw_scene, draw_strip, draw_tile, most_telling, thumbnail
from teamsheet.video import to_picture
from teamsheet.video.playback import Playback

_FRAMES_DECODED = 250
"""For a part, at most, unless its first crop needs more: one chunk's worth, or about an ordinary label's time."""


def draw_parts(playback: Playback, match: Match, parts: Sequence[int]) -> list[Path]:
    """Draw those that have no pictures yet, and return the files of all."""
    media = match.folder / layout.MEDIA
    missing = [part for part in parts if not (media / layout.strip_name(part)).exists()]
    with ThreadPoolExecutor(2) as pool:  # the two parts of a split
        list(pool.map(lambda part: _draw(playback, match, part), missing))
    return [media / name(part) for part in parts for name in (layout.strip_name, layout.scene_name)]


def _draw(playback: Playback, match: Match, part: int) -> None:
    media, crops, row = match.folder / layout.MEDIA, match.crops, match.tracklets.row(part)
    own = _within_reach(np.arange(*crops.offsets[row : row + 2]), crops.frames, playback)
    own = own[most_telling(crops.legibility[own])]
    tiles, clearest = [], crops.frames[own[crops.legibility[own].argmax()]]
    for frame, decoded in playback.frames(crops.frames[own]):
        picture = to_picture(decoded)
        box = match.tracklets.boxes[match.tracklets.box_index(np.array(row), np.array(frame))] * playback.scale
        tiles.append(draw_tile(Cutout.of(picture, box)))
        if frame == clearest:
            scene = thumbnail(picture)
            write_bytes(media / layout.scene_name(part), draw_scene(scene, box * scene.shape[1] / picture.shape[1]))
    write_bytes(media / layout.strip_name(part), draw_strip(tiles))


def _within_reach(crops: Ints, frames: Ints, playback: Playback) -> Ints:
    """The crops soonest after a key frame, since a frame is decoded only after all since the last of those."""
    keys, waits = playback.decoding_starts(frames[crops])
    for longest in np.unique(waits)[::-1]:
        near = waits <= longest
        cost = np.zeros(keys.max() + 1)
        np.maximum.at(cost, keys[near], waits[near])
        if cost.sum() <= _FRAMES_DECODED:
            break
    return np.compress(near, crops)
