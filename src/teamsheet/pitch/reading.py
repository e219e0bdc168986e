"""Reading views from a match's working copy."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import starmap

import av
import numpy as np

from teamsheet.base.arrays import Ints, Picture, spread
from teamsheet.match import Match
from teamsheet.pitch.views import PIXELS, View
from teamsheet.runtime.threads import parallel_jobs
from teamsheet.video import fit, to_picture
from teamsheet.video.graphics import Graphic, edges_of, find_graphics
from teamsheet.video.playback import Playback

# These were set by hand.
SAMPLES_A_SECOND = 2.5
_DISSOLVE_SECONDS = 0.3
"""A frame this near to a cut may show both shots, so it cannot be a key view."""
_GRAPHIC_SAMPLES = 12
_PADDING = 3
"""People and graphics are hidden with this many pixels around them."""


def sampled_frames(match: Match, shots: Ints) -> Ints:
    """Evenly through each of these shots, clear of its ends, and then the ends themselves."""
    step, first, last = match.manifest.fps / SAMPLES_A_SECOND, match.shots.first[shots], match.shots.last[shots]
    margins = np.minimum(_DISSOLVE_SECONDS * match.manifest.fps, (last - first) / 2)
    spans = zip(first + margins, last - margins, strict=True)
    parts = [np.linspace(first, last, 1 + int(np.ceil((last - first) / step))).round() for first, last in spans]
    return np.asarray(np.unique(np.concatenate([first, last, *parts])), np.int64)


class ViewReader:
    def __init__(self, match: Match) -> None:
        self._match, self._playback = match, Playback.of_copy(match)
        self._size = fit(self._playback.footage.size, PIXELS)

    def greys(self, frames: Ints) -> Iterator[tuple[int, Picture]]:
        return self._map(lambda number, frame: (number, self._grey(frame)), frames)

    def views(self, frames: Ints) -> Iterator[View]:
        match, tracklets, graphics = self._match, self._match.tracklets, self._graphics
        scale, is_on_field = self._size[0] / match.manifest.width, ~match.crops.spectators

        def view(number: int, frame: av.VideoFrame) -> View:
            rows = np.flatnonzero((tracklets.first <= number) & (number <= tracklets.last) & is_on_field)
            people = scale * tracklets.boxes[tracklets.box_index(rows, np.array(number))]
            hidden = np.vstack([people, *(graphic.box for graphic in graphics)]) + _PADDING * np.array([-1, -1, 2, 2])
            return View.of(number, self._grey(frame), hidden)

        return self._map(view, frames)

    def _grey(self, frame: av.VideoFrame) -> Picture:
        return np.ascontiguousarray(to_picture(frame, self._size, "gray"))

    @cached_property
    def _graphics(self) -> list[Graphic]:
        """Found on key frames of the copy, which are cheap to decode, or on any frames if it has few."""
        numbers = self._playback.numbers
        keys = numbers[self._playback.footage.key_frames - 1]
        usable = keys if len(keys) >= _GRAPHIC_SAMPLES else numbers
        frames = np.unique(usable[spread(len(usable), _GRAPHIC_SAMPLES)])
        return find_graphics(
            list(self._map(lambda _, each: edges_of(to_picture(each, self._size)), frames)), self._size
        )

    def _map[Made](self, function: Callable[[int, av.VideoFrame], Made], frames: Ints) -> Iterator[Made]:
        """In order. The stretches between the copy's key frames are decoded side by side."""
        runs = np.split(frames, 1 + np.flatnonzero(np.diff(self._playback.decoding_starts(frames)[0])))

        def decode(run: Ints) -> list[Made]:
            return list(starmap(function, self._playback.frames(run)))

        with ThreadPoolExecutor(parallel_jobs()) as pool:
            for made in pool.map(decode, runs, buffersize=parallel_jobs()):
                yield from made
