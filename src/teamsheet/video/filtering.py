"""FFmpeg filters that make a decoded frame look as in a player: deinterlaced, scaled, rotated and tone-mapped."""

import threading
from collections import deque
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache

import av
import av.filter
import numpy as np
from av.video.reformatter import ColorTrc
from pydantic import BaseModel

Filter = tuple[str, str]
BT709, _UNSPECIFIED, BT601 = 1, 2, 5
"""FFmpeg's numbers for colour matrices."""
_HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
"""The transfer functions of HDR video: PQ and HLG."""
_HD_WIDTH, _SD_HEIGHT = 1280, 576
"""A frame counts as HD if it is at least as wide as 720p or taller than PAL."""
_TONE_MAP = [
    # Colours up to ordinary white stay as they are, and brighter ones keep their hue. The perceptual intent would
    # dim a red shirt by a quarter to make room for highlights.
    (
        "scale",
        "out_transfer=bt709:out_primaries=bt709:out_color_matrix=bt709:out_range=tv:intent=relative_colorimetric",
    ),
    ("format", "yuv420p"),
]
_TONE_MAPPING = threading.Lock()


class Shape(BaseModel, frozen=True):
    """The size and orientation in which a file's frames are shown, taken from its first frame."""

    width: int
    height: int
    transposed: bool
    mirrored: bool
    """Flipped left to right, after transposing."""
    inverted: bool
    """Flipped top to bottom, after transposing."""

    @classmethod
    def of(cls, frame: av.VideoFrame, pixel_aspect: Fraction) -> Shape:
        matrix = frame.side_data.get("DISPLAYMATRIX")
        # The display matrix maps (x, y) to (ax + cy, bx + dy).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        width, height = round(frame.width * pixel_aspect), frame.height
        if abs(b) > abs(a):
            return cls(width=height, height=width, transposed=True, mirrored=c < 0, inverted=b < 0)
        return cls(width=width, height=height, transposed=False, mirrored=a < 0, inverted=d < 0)

    def show(self, frames: Iterator[tuple[int, av.VideoFrame]]) -> Iterator[tuple[int, av.VideoFrame]]:
        """Filter the frames. The filter graph is rebuilt whenever their size, format or interlacing changes."""
        graph, form, interlaced = None, None, False
        waiting: deque[int] = deque()
        for index, frame in frames:
            # Assume BT.709 for HD without a colour tag, as players do. FFmpeg's libraries would assume BT.601.
            if frame.colorspace == _UNSPECIFIED and (frame.width >= _HD_WIDTH or frame.height > _SD_HEIGHT):
                frame.colorspace = BT709
            interlaced = interlaced or bool(frame.interlaced_frame)
            if form != (form := (_form(frame), interlaced)):
                yield from ((waiting.popleft(), ready) for ready in _pass_through(graph, None))
                graph = _graph(form[0], filters) if (filters := self._filters(frame, interlaced)) else None
            waiting.append(index)
            frame.pts, frame.time_base = index, Fraction(1)
            yield from ((waiting.popleft(), ready) for ready in _pass_through(graph, frame))
        yield from ((waiting.popleft(), ready) for ready in _pass_through(graph, None))

    def _filters(self, frame: av.VideoFrame, interlaced: bool) -> list[Filter]:
        size = (self.height, self.width) if self.transposed else (self.width, self.height)
        wanted = {
            ("yadif", "deint=interlaced"): interlaced,
            ("scale", "{}:{}".format(*size)): size != (frame.width, frame.height),
            ("transpose", "cclock_flip"): self.transposed,
            ("hflip", ""): self.mirrored,
            ("vflip", ""): self.inverted,
        }
        return [step for step, is_needed in wanted.items() if is_needed]


def tone_mapped(frame: av.VideoFrame, size: tuple[int, int]) -> av.VideoFrame:
    """Convert an HDR frame to SDR, scaling it to `size` first to save time. Return any other frame unchanged."""
    if frame.color_trc not in _HDR:
        return frame
    scaled = frame.reformat(*size, interpolation="AREA", threads=1)
    with _TONE_MAPPING:
        graph = _tone_mapper(_form(scaled), scaled.color_trc, scaled.color_primaries)
        graph.vpush(scaled)
        return graph.vpull()


@cache
def _tone_mapper(form: str, transfer: int, primaries: int) -> av.filter.Graph:
    """The tone-mapping graph for such frames. It is cached, since building its colour table takes seconds."""
    return _graph(form, _TONE_MAP)


def _form(frame: av.VideoFrame) -> str:
    """Describe the frame's size and format as the arguments of FFmpeg's `buffer` source filter."""
    size = f"video_size={frame.width}x{frame.height}:pixel_aspect=1:time_base=1"
    return f"{size}:pix_fmt={frame.format.name}:colorspace={frame.colorspace}:range={frame.color_range}"


def _graph(form: str, filters: Sequence[Filter]) -> av.filter.Graph:
    graph = av.filter.Graph()
    steps = [graph.add(name, arguments or None) for name, arguments in (("buffer", form), *filters)]
    graph.link_nodes(*steps, graph.add("buffersink")).configure()
    return graph


def _pass_through(graph: av.filter.Graph | None, frame: av.VideoFrame | None) -> Iterator[av.VideoFrame]:
    """Push a frame into the graph and yield the frames that are ready. Passing None as the frame flushes the graph."""
    if graph is None:
        yield from () if frame is None else (frame,)
        return
    graph.vpush(frame)
    while True:
        try:
            yield graph.vpull()
        except av.BlockingIOError, av.EOFError:
            return
