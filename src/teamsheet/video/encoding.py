"""Writing H.264 that browsers play, and converting frames."""

import threading
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from teamsheet.base.arrays import Picture
from teamsheet.video.filtering import BT601, BT709, tone_mapped

CLOCK = Fraction(1, 90_000)
"""The time base of the videos that are written: MPEG's 90 kHz clock."""
_MAX_RATE_DENOMINATOR = 1001
"""Large enough for NTSC frame rates such as 30000/1001."""
_KEPT_REFORMATTERS = 64
"""A few for each thread."""
_MAX_LINEAR_SHRINK = 2
"""Beyond this, linear interpolation would skip pixels."""
_COLOUR_TAGS = ("colorspace", "color_range", "color_trc", "color_primaries")


def fit(size: tuple[int, int], pixels: int) -> tuple[int, int]:
    """Scale `size` down to at most `pixels` pixels, keeping its aspect ratio and making both sides even."""
    scale = min(1.0, (pixels / (size[0] * size[1])) ** 0.5)
    return max(2, int(size[0] * scale + 1e-6) // 2 * 2), max(2, int(size[1] * scale + 1e-6) // 2 * 2)


def to_picture(frame: av.VideoFrame, size: tuple[int, int] | None = None, colours: str = "rgb24") -> Picture:
    width, height = size or (frame.width, frame.height)
    frame = tone_mapped(frame, (width, height))
    reformatter = _reformatter(threading.get_ident(), width, height, colours)
    picture: Picture = reformatter.reformat(frame, width, height, colours, interpolation="AREA", threads=1).to_ndarray()
    return picture


@lru_cache(_KEPT_REFORMATTERS)
def _reformatter(*thread_and_output: object) -> VideoReformatter:
    """Setting one up takes several times as long as using it."""
    return VideoReformatter()


def planes_of(frame: av.VideoFrame) -> list[Picture]:
    """Views of the pixels of a frame with 8-bit planes."""
    return [
        np.frombuffer(each, np.uint8).reshape(-1, each.line_size)[: each.height, : each.width] for each in frame.planes
    ]


def _shrunk(frame: av.VideoFrame, size: tuple[int, int]) -> av.VideoFrame:
    """OpenCV takes 1080p to 720p in an eighth of FFmpeg's time. Any other kind of frame is returned as it is."""
    if frame.format.name != "yuv420p" or not size[0] < frame.width <= _MAX_LINEAR_SHRINK * size[0]:
        return frame
    small = av.VideoFrame(*size, "yuv420p")
    for name in _COLOUR_TAGS:
        setattr(small, name, getattr(frame, name))
    for source, target in zip(planes_of(frame), planes_of(small), strict=True):
        cv2.resize(source, target.shape[::-1], target)
    return small


class Encoder:
    """An MP4 file being written."""

    def __init__(
        self, path: Path, size: tuple[int, int], fps: float, like: av.VideoFrame | None = None, **x264: str
    ) -> None:
        """Its colours are BT.709, or BT.601 if those of the frame `like` are, which saves converting them."""
        self.matrix = BT601 if like and like.colorspace == BT601 else BT709
        self.container = av.open(path, "w", format="mp4", options={"movflags": "faststart"})
        rate = Fraction(fps).limit_denominator(_MAX_RATE_DENOMINATOR)
        self.stream = self.container.add_stream("libx264", rate, {"preset": "superfast", "crf": "23"} | x264)
        assert isinstance(self.stream, av.VideoStream)
        self.codec = self.stream.cctx
        self.codec.width, self.codec.height = size
        self.codec.pix_fmt = "yuv420p"
        self.stream.time_base = self.codec.time_base = CLOCK
        self.codec.thread_type = "FRAME"  # so that it encodes while the caller makes the next frame
        self.codec.colorspace, self.codec.color_range = self.matrix, 1  # limited range
        self._reformatter = VideoReformatter()

    def convert(self, frame: av.VideoFrame | Picture) -> av.VideoFrame:
        """The frame in the file's size and colours."""
        if not isinstance(frame, av.VideoFrame):
            frame = av.VideoFrame.from_ndarray(frame, format="rgb24")
        size = self.codec.width, self.codec.height
        return self._reformatter.reformat(
            _shrunk(tone_mapped(frame, size), size),
            *size,
            "yuv420p",
            dst_colorspace=None if frame.colorspace == self.matrix == BT601 else self.matrix,  # else PyAV converts it
            dst_color_range=1,
            interpolation="AREA",
            threads=1,
        )

    def write(self, frame: av.VideoFrame | Picture, seconds: float) -> list[bytes]:
        """Add a frame, and return the packets that this completes."""
        frame = self.convert(frame)
        frame.pts, frame.time_base = round(seconds / CLOCK), CLOCK
        frame.pict_type = av.video.frame.PictureType.NONE  # otherwise the source's frame types would be copied
        packets = self.stream.encode(frame)
        data = [bytes(packet) for packet in packets]
        self.container.mux(packets)
        return data

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with self.container:
            if error is None:
                self.container.mux(self.stream.encode(None))
