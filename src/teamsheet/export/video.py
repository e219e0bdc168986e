"""The match with names drawn on, and its sound."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path

import av
import numpy as np

from teamsheet.base.arrays import Floats
from teamsheet.base.files import atomic
from teamsheet.export.canvas import Canvas, Sprite, to_sprite
from teamsheet.export.colours import NAMELESS, Colour, team_colours
from teamsheet.export.lettering import draw_tag
from teamsheet.export.result import Result
from teamsheet.export.small_map import SmallMap
from teamsheet.match.computed.timeline import close_gaps
from teamsheet.match.naming import SURE_CONFIDENCE, Source
from teamsheet.video import Encoder, fit
from teamsheet.video.playback import Playback, open_playback
from teamsheet.video.sound import Sound

PIXELS = 3840 * 2160
_CLOCK_COLOUR = (30, 30, 30)
_KEPT_TAGS = 1000
_OUTLINE = np.array([[(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]])
_CORNERS = np.array([[(abs(x - 1 / 4), y), (x, y), (x, abs(y - 1 / 4))] for x in (0, 1) for y in (0, 1)])
"""Two ways to draw a box, as lines in shares of it."""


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
    small_map = SmallMap(result, colours, size) if result.has_map else None
    shown = close_gaps(times, frames, fps)

    def mark(canvas: Canvas, box: Floats, text: str, colour: Colour, source: Source) -> None:
        lines = box[:2] + box[2:] * (_CORNERS if source == Source.INTERPOLATED else _OUTLINE)
        canvas.lines(lines.round().astype(np.int32), colour, (1 + height // 24) * (1 + (source == Source.LABELLED)))
        canvas.stamp(_tag(text, colour, height, canvas.matrix), box[0] + box[2] / 2, box[1] - 2)

    first = next(later := decoded_frames(result, playback))
    with atomic(path) as scratch, Encoder(scratch, size, fps, like=first[1]) as encoder:
        sound = Sound(playback.footage, encoder)
        ends = [*shown[1:], shown[-1] + 1 / fps]
        for (frame, decoded), start, end in zip(chain([first], later), shown, ends, strict=False):
            canvas = Canvas(decoded, encoder)
            if small_map:
                small_map.draw(canvas, frame)
            for box in result.nameless.between(frame, frame).boxes:
                mark(canvas, box * scale, "?", NAMELESS, Source.PREDICTED)
            for player, track in zip(result.players, result.tracks.values(), strict=True):
                if (at := track.index(frame)) is not None:
                    confidence = track.confidences[at]
                    text = player.title + (f" {confidence:.0%}" if confidence < SURE_CONFIDENCE else "")
                    mark(canvas, track.boxes[at] * scale, text, colours[player.id], Source(track.sources[at]))
            canvas.stamp(_tag(result.clock_text(frame), _CLOCK_COLOUR, height, canvas.matrix), 0, size[1])
            encoder.write(canvas.frame, start)
            sound.add(times[frame - 1], until=end)
        sound.finish()


@lru_cache(_KEPT_TAGS)
def _tag(text: str, colour: Colour, height: int, matrix: int) -> Sprite:
    return to_sprite(draw_tag(text, colour, height), matrix)


def decoded_frames(result: Result, playback: Playback) -> Iterator[tuple[int, av.VideoFrame]]:
    for done, numbered in enumerate(playback.frames(result.frames), 1):
        yield numbered
        result.progress("Exporting", done, len(result.frames))
