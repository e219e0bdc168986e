"""Writing H.264 that browsers play, and converting frames."""

from fractions import Fraction
from pathlib import Path
from typing import Self

import av
from av.video.reformatter import VideoReformatter

from teamsheet.base.arrays import Picture
from teamsheet.video.filtering import tone_mapped

CLOCK = Fraction(1, 90_000)
"""The time base of the videos that are written: MPEG's 90 kHz clock."""
_MAX_RATE_DENOMINATOR = 1001
"""Large enough for NTSC frame rates such as 30000/1001."""


def fit(size: tuple[int, int], pixels: int) -> tuple[int, int]:
    """Scale `size` down to at most `pixels` pixels, keeping its aspect ratio and making both sides even."""
    scale = min(1.0, (pixels / (size[0] * size[1])) ** 0.5)
    return max(2, int(size[0] * scale + 1e-6) // 2 * 2), max(2, int(size[1] * scale + 1e-6) // 2 * 2)


def to_picture(frame: av.VideoFrame, size: tuple[int, int] | None = None, colours: str = "rgb24") -> Picture:
    width, height = size or (frame.width, frame.height)
    return (
        tone_mapped(frame, (width, height))
        .reformat(width, height, colours, interpolation="AREA", threads=1)
        .to_ndarray()
    )


class Encoder:
    """An MP4 file being written."""

    def __init__(self, path: Path, size: tuple[int, int], fps: float, **x264: str) -> None:
        self.container = av.open(f"file:{path}", "w", format="mp4", options={"movflags": "faststart"})
        rate = Fraction(fps).limit_denominator(_MAX_RATE_DENOMINATOR)
        self.stream = self.container.add_stream("libx264", rate, {"preset": "superfast", "crf": "23"} | x264)
        assert isinstance(self.stream, av.VideoStream)
        self.stream.width, self.stream.height = size
        self.stream.pix_fmt = "yuv420p"
        self.stream.time_base = self.stream.codec_context.time_base = CLOCK
        self.codec = self.stream.codec_context
        self.codec.colorspace = self.codec.color_range = 1  # BT.709, limited range
        self._reformatter = VideoReformatter()

    def convert(self, frame: av.VideoFrame | Picture) -> av.VideoFrame:
        """The frame in the file's size and colours."""
        if not isinstance(frame, av.VideoFrame):
            frame = av.VideoFrame.from_ndarray(frame, format="rgb24")
        return self._reformatter.reformat(
            tone_mapped(frame, (self.codec.width, self.codec.height)),
            self.codec.width,
            self.codec.height,
            "yuv420p",
            dst_colorspace=1,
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
