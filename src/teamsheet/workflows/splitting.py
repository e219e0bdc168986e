"""Task pictures for the parts of a split tracklet, cut from the working copy."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Ints
from teamsheet.base.cutouts import Cutout
from teamsheet.base.files import write_bytes
from teamsheet.match import Match, layout
from teamsheet.match.computed.pictures import TILES, best_first
from teamsheet.preprocess.task_pictures import View, draw_views, shrink_scene
from teamsheet.video import to_picture
from teamsheet.video.playback import Playback

_FRAMES_DECODED = 150
"""The most frames to decode for one part. At 720p that takes about half a second, while the model retrains."""


def draw_parts(playback: Playback, match: Match, parts: Sequence[int]) -> list[Path]:
    """Draw the pictures of those parts that have none yet, and return the picture files of all the parts."""
    media, crops = match.folder / layout.MEDIA, match.crops
    new = [part for part in parts if not (media / layout.strip_name(part)).exists()]
    chosen = {part: _choose_crops(playback, match, part) for part in new}
    views: dict[int, list[View]] = {part: [] for part in new}
    for frame, decoded in playback.frames(crops.frames[np.concatenate(list(chosen.values()))]) if new else ():
        picture = to_picture(decoded)
        for part, own in chosen.items():
            if frame in crops.frames[own]:
                at = match.tracklets.box_index(np.array(match.tracklets.row(part)), np.array(frame))
                box = match.tracklets.boxes[at] * playback.scale
                views[part].append(View(Cutout.of(picture, box), shrink_scene(picture), box, picture.shape[1]))
    for part, own in chosen.items():
        for path, jpeg in draw_views(views[part], match.picture_scores[own]).files(media, part).items():
            write_bytes(path, jpeg)
    return [media / name(part) for part in parts for name in (layout.strip_name, layout.scene_name)]


def _choose_crops(playback: Playback, match: Match, part: int) -> Ints:
    """The best crop, and the best of those that lie soon after a key frame, which are the quickest to decode."""
    row = match.tracklets.row(part)
    own = np.arange(*match.crops.offsets[row : row + 2])
    keys, distances = playback.decoding_starts(match.crops.frames[own])
    for limit in np.sort(distances)[min(TILES, len(own)) - 1 :][::-1]:
        near, decoded = distances <= limit, np.zeros(keys.max() + 1)
        np.maximum.at(decoded, keys[near], distances[near])
        if decoded.sum() <= _FRAMES_DECODED:
            break
    chosen = np.union1d(own[near], own[match.picture_scores[own].argmax()])
    return np.sort(chosen[best_first(match.picture_scores[chosen])])
