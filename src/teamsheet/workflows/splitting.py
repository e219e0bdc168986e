"""Task pictures for the parts of a split tracklet, cut from the working copy."""

from collections.abc import Sequence

import numpy as np

from teamsheet.appearance import Cutout
from teamsheet.match import Match
from teamsheet.match import folder as layout
from teamsheet.match.files import atomic
from teamsheet.preprocess.pictures import draw_scene, draw_strip, draw_tile, most_telling, thumbnail
from teamsheet.video import to_picture
from teamsheet.video.playback import Playback


def draw_parts(match: Match, parts: Sequence[int]) -> None:
    """Those that have none yet."""
    media, crops = match.folder / layout.MEDIA, match.crops
    missing = [part for part in parts if not (media / layout.strip_name(part)).exists()]
    if not missing:
        return
    playback = Playback.of_copy(match)
    for part in missing:
        row = match.tracklets.row(part)
        own = crops.offsets[row] + most_telling(crops.legibility[crops.offsets[row] : crops.offsets[row + 1]])
        tiles, clearest = [], crops.frames[own[crops.legibility[own].argmax()]]
        for frame, decoded in playback.frames(crops.frames[own]):
            picture = to_picture(decoded)
            box = match.tracklets.boxes[match.tracklets.box_index(np.array(row), np.array(frame))] * playback.scale
            tiles.append(draw_tile(Cutout.of(picture, box)))
            if frame == clearest:
                scene = thumbnail(picture)
                with atomic(media / layout.scene_name(part)) as scratch:
                    scratch.write_bytes(draw_scene(scene, box * scene.shape[1] / picture.shape[1]))
        with atomic(media / layout.strip_name(part)) as scratch:
            scratch.write_bytes(draw_strip(tiles))
