"""Carrying the source's sound into a video that is being written."""

from collections.abc import Iterator
from fractions import Fraction

import av
import numpy as np

from teamsheet.match.arrays import Floats
from teamsheet.video.encoding import Encoder
from teamsheet.video.footage import Footage

RATE = 48_000
_SEEK_SECONDS = 10
"""A longer stretch that is left out is skipped instead of decoded."""


class Sound:
    """It is taken by time, so it keeps with the picture across files, gaps and ranges that are left out."""

    def __init__(self, footage: Footage, encoder: Encoder) -> None:
        self._footage, self._container, self._written = footage, encoder.container, 0
        self._block: tuple[int, Floats] | None
        self._seek(0)
        self._stream = self._container.add_stream("aac", RATE, layout="stereo") if self._block else None

    def add(self, seconds: float, until: float) -> None:
        """Take the source's sound from `seconds` on, until the sound written so far lasts `until` seconds."""
        start, count = round(seconds * RATE), round(until * RATE) - self._written
        if self._stream is None or count <= 0:
            return
        if self._block and self._block[0] < start - _SEEK_SECONDS * RATE:
            self._seek(seconds)
        samples = np.zeros((2, count), np.float32)
        while self._block and self._block[0] < start + count:
            at, block = self._block
            low, high = max(at, start), min(at + block.shape[1], start + count)
            if low < high:
                samples[:, low - start : high - start] = block[:, low - at : high - at]
            if at + block.shape[1] > start + count:
                break
            self._block = next(self._blocks, None)
        frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
        frame.rate, frame.pts, frame.time_base = RATE, self._written, Fraction(1, RATE)
        self._container.mux(self._stream.encode(frame))
        self._written += count

    def finish(self) -> None:
        if self._stream:
            self._container.mux(self._stream.encode(None))

    def _seek(self, seconds: float) -> None:
        self._blocks = _blocks(self._footage, seconds)
        self._block = next(self._blocks, None)


def _blocks(footage: Footage, since: float) -> Iterator[tuple[int, Floats]]:
    """Stereo samples, each block with its place in the match."""
    for video, (start, end) in zip(footage.videos, footage.spans, strict=True):
        expected = None
        for seconds, samples in video.sound(RATE, since - start) if since < end else ():
            at = round((start + seconds) * RATE)
            at = expected if expected is not None and abs(at - expected) < RATE // 50 else at  # stamps are rounded
            yield at, samples
            expected = at + samples.shape[1]
