"""The match with names drawn on, and its sound."""

import functools
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from teamsheet.base.arrays import Floats, Picture
from teamsheet.base.files import atomic
from teamsheet.export.colours import NAMELESS, Colour, team_colours
from teamsheet.export.lettering import draw_tag, stamp
from teamsheet.export.result import Result
from teamsheet.export.small_map import SmallMap
from teamsheet.match.computed.timeline import close_gaps
from teamsheet.match.naming import SURE_CONFIDENCE, Source
from teamsheet.video import Encoder, fit, to_picture
from teamsheet.video.playback import Playback, open_playback
from teamsheet.video.sound import Sound

PIXELS = 3840 * 2160


def write(result: Result, path: Path) -> None:
    """Write the video.

    A labelled box is bold, and an interpolated one has only its corners. A doubtful name is followed by its
    confidence. Somebody without a name has a grey box.
    """
    playback = open_playback(result.match, result.videos)
    size, times, fps = fit(playback.footage.size, PIXELS), result.match.timeline.times, result.match.manifest.fps
    frames = np.intersect1d(result.frames, playback.numbers)
    scale = playback.scale * np.tile(np.divide(size, playback.footage.size), 2)
    colours, height = team_colours(result), max(14, round((size[0] * size[1]) ** 0.5 / 55))
    tags: dict[str, Picture] = {}
    thickness = 1 + height // 24
    nameless_tag = draw_tag("?", NAMELESS, height)
    clock_tag = functools.lru_cache(1)(lambda text: draw_tag(text, (30, 30, 30), height))
    small_map = SmallMap(result, colours, size) if result.has_map else None
    shown = close_gaps(times, frames, fps)
    with atomic(path) as scratch, Encoder(scratch, size, fps) as encoder:
        sound = Sound(playback.footage, encoder)
        for (frame, picture), start, end in zip(
            pictures(result, playback, size), shown, [*shown[1:], shown[-1] + 1 / fps], strict=False
        ):
            if small_map:
                small_map.draw(picture, frame)
            for box in result.nameless.between(frame, frame).boxes:
                left, top, width, _ = _draw_box(picture, box * scale, NAMELESS, thickness, Source.PREDICTED)
                stamp(picture, nameless_tag, left + width / 2, top - 2)
            for player, track in zip(result.players, result.tracks.values(), strict=True):
                if (at := track.index(frame)) is not None:
                    box, source = track.boxes[at] * scale, Source(track.sources[at])
                    left, top, width, _ = _draw_box(picture, box, colours[player.id], thickness, source)
                    confidence = track.confidences[at]
                    text = player.title + (f" {confidence:.0%}" if confidence < SURE_CONFIDENCE else "")
                    if (key := f"{player.id} {text}") not in tags:
                        tags[key] = draw_tag(text, colours[player.id], height)
                    stamp(picture, tags[key], left + width / 2, top - 2)
            stamp(picture, clock_tag(result.clock_text(frame)), 0, size[1])
            encoder.write(picture, start)
            sound.add(times[frame - 1], until=end)
        sound.finish()


def _draw_box(picture: Picture, box: Floats, colour: Colour, thickness: int, source: Source) -> list[int]:
    """Returns the box in whole pixels."""
    left, top, width, height = pixels = box.round().astype(int).tolist()
    if source == Source.INTERPOLATED:
        for x, across in ((left, width // 4), (left + width, -width // 4)):
            for y, down in ((top, height // 4), (top + height, -height // 4)):
                cv2.polylines(picture, [np.array([(x + across, y), (x, y), (x, y + down)])], False, colour, thickness)
    else:
        bold = 2 if source == Source.LABELLED else 1
        cv2.rectangle(picture, (left, top), (left + width, top + height), colour, bold * thickness)
    return list(pixels)


def pictures(result: Result, playback: Playback, size: tuple[int, int]) -> Iterator[tuple[int, Picture]]:
    for done, (frame, decoded) in enumerate(playback.frames(result.frames), 1):
        yield frame, np.ascontiguousarray(to_picture(decoded, size))
        result.progress("Exporting", done, len(result.frames))
