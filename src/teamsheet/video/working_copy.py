"""The working copy: the video re-encoded as H.264 that a browser can play and whose motion vectors are usable.

A source's own vectors point to frames an unknown distance away. With no B-frames and one reference frame, every vector
of the copy points exactly one frame back.
"""

from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np
from av.sidedata.motionvectors import MotionVectors

from teamsheet.base.arrays import Floats
from teamsheet.video.encoding import CLOCK, Encoder, fit
from teamsheet.video.footage import Footage
from teamsheet.video.motion import BLOCK, Motion

PIXELS = 1280 * 720
_KILOBITS = (600, 8000)
"""The copy's bit rate is capped at the source's, kept within these limits in kilobits a second. Set by hand."""
_CLEAN = "bframes=0:ref=1:weightp=0:keyint=infinite:scenecut=0:threads=1:sliced-threads=0"
"""x264 options that make every frame after the first refer to the previous frame only."""


class WorkingCopy(Encoder):
    """Writes one chunk of the working copy, and measures each frame's motion while doing so."""

    def __init__(self, path: Path, footage: Footage) -> None:
        self.size = fit(footage.size, PIXELS)
        self.scale = footage.size[0] / self.size[0]
        rate = round(np.clip(footage.kilobits_a_second, *_KILOBITS))
        options = {"tune": "zerolatency", "crf": "25", "x264-params": f"{_CLEAN}:vbv-maxrate={rate}:vbv-bufsize={rate}"}
        super().__init__(path, self.size, footage.fps, like=None, **options)
        self.container.start_encoding()
        self._decoder = av.CodecContext.create("h264", "r")
        self._decoder.extradata = self.codec.extradata
        self._decoder.thread_count = 1
        # Only the decoder's motion vectors are used, so it may skip the deblocking filter.
        self._decoder.options = {"flags2": "+export_mvs", "flags": "+low_delay", "skip_loop_filter": "all"}

    def add(self, frame: av.VideoFrame, seconds: float) -> Motion:
        """Write a frame, and return its motion relative to the previous frame."""
        (packet,) = self.write(frame, seconds)
        (decoded,) = self._decoder.decode(av.Packet(packet))
        field = np.full((-(-self.size[1] // BLOCK), -(-self.size[0] // BLOCK), 2), np.nan, np.float32)
        side_data = decoded.side_data.get("MOTION_VECTORS")
        if isinstance(side_data, MotionVectors):
            vectors = side_data.to_ndarray()
            rows, columns = vectors["dst_y"] // BLOCK, vectors["dst_x"] // BLOCK
            field[rows, columns, 0] = -vectors["motion_x"] / vectors["motion_scale"]
            field[rows, columns, 1] = -vectors["motion_y"] / vectors["motion_scale"]
        return Motion.measure(field, self.scale)


def join_copies(parts: Iterable[tuple[Path, Floats]], path: Path) -> None:
    """Concatenate chunks without re-encoding. Each part is a chunk's file and the times of the frames to keep."""
    with av.open(path, "w", format="mp4", options={"movflags": "faststart"}) as whole:
        for part, times in parts:
            with av.open(part) as chunk:
                if not whole.streams:
                    whole.add_stream_from_template(chunk.streams.video[0])
                for seconds, packet in zip(times.tolist(), chunk.demux(video=0), strict=False):
                    packet.stream = whole.streams.video[0]
                    packet.time_base = CLOCK
                    packet.pts = packet.dts = round(seconds / CLOCK)
                    whole.mux(packet)
