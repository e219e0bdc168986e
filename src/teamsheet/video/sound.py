"""Copying the source's sound into a video that is being written. Damaged sound never stops the export."""

import logging
from collections.abc import Iterator
from fractions import Fraction

import av
import numpy as np

from teamsheet.base.arrays import Floats
from teamsheet.video.encoding import Encoder
from teamsheet.video.footage import Footage
from teamsheet.video.video_file import VideoFile

RATE = 48_000
_SEEK_SECONDS = 10
"""When more sound than this is left out, it is skipped by seeking instead of being decoded."""
_LEAD_SECONDS = 2
"""Sound and picture of one moment are stored up to about this far apart."""
_ROUNDING_SECONDS = 0.02
"""Timestamps are rounded, so a block that starts this close to the end of the previous one directly follows it."""
_JUMP_SECONDS = 0.5
"""If a block's timestamp is this far from the end of the previous block, the file's clock may have jumped."""

log = logging.getLogger(__name__)


class Sound:
    """Writes the audio stream.

    Sound is looked up by time, so it stays in sync across files, gaps and skipped ranges.
    """

    def __init__(self, footage: Footage, encoder: Encoder) -> None:
        self._footage, self._container, self._written = footage, encoder.container, 0
        self._block: tuple[int, Floats] | None = None
        self._blocks: Iterator[tuple[int, Floats]] | None = None
        has_sound = any(isinstance(video, VideoFile) and video.about.has_sound for video in footage.videos)
        self._stream = self._container.add_stream("aac", RATE, layout="stereo") if has_sound else None

    def add(self, seconds: float, until: float) -> None:
        """Take the source's sound from `seconds` on, until the sound written so far lasts `until` seconds."""
        start, count = round(seconds * RATE), round(until * RATE) - self._written
        if self._stream is None or count <= 0:
            return
        if self._blocks is None or (self._block and self._block[0] < start - _SEEK_SECONDS * RATE):
            self._blocks = _blocks(self._footage, seconds)
            self._block = next(self._blocks, None)
        samples = np.zeros((2, count), np.float32)
        while self._block and self._block[0] < start + count:
            at, block = self._block
            low, high = max(at, start), min(at + block.shape[1], start + count)
            if low < high:
                samples[:, low - start : high - start] = block[:, low - at : high - at]
            if at + block.shape[1] > start + count:
                break
            self._block = next(self._blocks, None)
        frame = av.AudioFrame.from_ndarray(np.nan_to_num(samples).clip(-1, 1), "fltp", "stereo")
        frame.rate, frame.pts, frame.time_base = RATE, self._written, Fraction(1, RATE)
        self._container.mux(self._stream.encode(frame))
        self._written += count

    def finish(self) -> None:
        if self._stream:
            self._container.mux(self._stream.encode(None))


def _blocks(footage: Footage, since: float) -> Iterator[tuple[int, Floats]]:
    """Yield blocks of stereo samples from a little before `since`, each with its first sample's index in the match."""
    for video, (start, end) in zip(footage.videos, footage.spans, strict=True):
        if isinstance(video, VideoFile) and since < end:
            for seconds, samples in _timed(video, since - start):
                if start + seconds < end:
                    yield round((start + seconds) * RATE), samples


def _timed(video: VideoFile, since: float) -> Iterator[tuple[float, Floats]]:
    """Yield each block of samples with its time, in seconds after the video's first frame.

    The times never decrease. Where the file's clock jumps, the sound is aligned with the video stored next to it.
    """
    offset, stamp_end, end = 0.0, -np.inf, -np.inf
    for now, stamp, samples in _decoded(video, since):
        stamp = stamp_end if stamp is None else stamp
        if not np.isfinite(stamp):
            offset, stamp = now, 0
        elif abs(stamp - stamp_end) > _JUMP_SECONDS:
            offset = min(video.index.clock_offsets.tolist(), key=lambda each: abs(stamp + each - now))
        seconds = stamp + offset if stamp + offset > end + _ROUNDING_SECONDS else end
        length, is_near = samples.shape[1] / RATE, seconds < now + _SEEK_SECONDS
        stamp_end = stamp + length
        if is_near:  # otherwise one damaged timestamp far in the future would silence all that follows
            end = seconds + length
            yield seconds, samples


def _decoded(video: VideoFile, since: float) -> Iterator[tuple[float, float | None, Floats]]:
    """For each block, yield the time of the video frame stored next to it, its own timestamp, and its samples."""
    first = max(0, int(np.searchsorted(video.times, since - _LEAD_SECONDS)) - 1)
    now, form, has_failed = float(video.times[first]), None, False
    for index, _, packet in video.packets(first, with_sound=True):
        now = float(video.times[index]) if index >= 0 else now
        try:
            for frame in packet.decode() if packet.size and isinstance(packet.stream, av.AudioStream) else ():
                assert isinstance(frame, av.AudioFrame)
                # The format can change within a file, for example at an advert break.
                if form != (form := (frame.format.name, frame.layout.name, frame.rate)):
                    resampler = av.AudioResampler("fltp", "stereo", RATE)
                stamp, frame.pts = frame.time, None
                for block in resampler.resample(frame):
                    yield now, stamp, block.to_ndarray().astype(np.float32)
        except (av.FFmpegError, ValueError) as error:
            if not has_failed:
                log.warning("Some of the sound of %s cannot be decoded, and is left silent (%s).", video.path, error)
            has_failed = True
