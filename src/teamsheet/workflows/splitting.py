"""Task pictures for the parts of a split tracklet, cut from the working copy."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from teamsheet.appearance import Cutout
from teamsheet.match import Match, layout
from teamsheet.match.arrays import Ints
from teamsheet.match.files import write_bytes
from teamsheet.preprocess.pictures import draw_scene, draw_strip, draw_tile, most_telling, thumbnail
from teamsheet.video import to_picture
from teamsheet.video.playback import Playback

_FRAMES_DECODED = 150
"""For each part: about half a second at 720p, which passes while the model retrains."""
_FEWEST_CROPS = 3
"""To tell who a part shows, whatever decoding them takes."""


def draw_parts(playback: Playback, match: Match, parts: Sequence[int]) -> list[Path]:
    """Draw those that have no pictures yet, and return the files of all."""
    media, crops = match.folder / layout.MEDIA, match.crops
    chosen = {
        part: _choose_crops(playback, match, part) for part in parts if not (media / layout.strip_name(part)).exists()
    }
    tiles: dict[int, list[bytes]] = {part: [] for part in chosen}
    for frame, decoded in playback.frames(crops.frames[np.concatenate(list(chosen.values()))]) if chosen else ():
        picture = to_picture(decoded)
        for part, own in chosen.items():
            if frame in crops.frames[own]:
                at = match.tracklets.box_index(np.array(match.tracklets.row(part)), np.array(frame))
                box = match.tracklets.boxes[at] * playback.scale
                tiles[part].append(draw_tile(Cutout.of(picture, box)))
                if frame == crops.frames[own[crops.legibility[own].argmax()]]:
                    scene = thumbnail(picture)
                    marked = draw_scene(scene, box * scene.shape[1] / picture.shape[1])
                    write_bytes(media / layout.scene_name(part), marked)
    for part in chosen:
        write_bytes(media / layout.strip_name(part), draw_strip(tiles[part]))
    return [media / name(part) for part in parts for name in (layout.strip_name, layout.scene_name)]


def _choose_crops(playback: Playback, match: Match, part: int) -> Ints:
    """The most telling of those soon after a key frame, since a frame needs all since the last key frame decoded."""
    row = match.tracklets.row(part)
    own = np.arange(*match.crops.offsets[row : row + 2])
    keys, waits = playback.decoding_starts(match.crops.frames[own])
    for longest in np.sort(waits)[min(_FEWEST_CROPS, len(own)) - 1 :][::-1]:
        near, decoded = waits <= longest, np.zeros(keys.max() + 1)
        np.maximum.at(decoded, keys[near], waits[near])
        if decoded.sum() <= _FRAMES_DECODED:
            break
    own = own[near]
    return np.take(own, most_telling(match.crops.legibility[own]))
