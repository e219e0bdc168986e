"""One video file, with its frames numbered, timed and shaped as a player shows them."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream
from pydantic import BaseModel

from teamsheet.base.arrays import Floats, Ints
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import write_text
from teamsheet.video.filtering import Shape
from teamsheet.video.frame_index import NO_STAMP, FrameIndex, PacketInfo

# Only these formats are opened. FFmpeg would also open text files, and playlists that name other files or hosts.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,mxf,ogg,dv,h264,hevc,ivf,nut,yuv4mpegpipe,gif"
_OPENING_FRAMES = 9
"""This many frames of an interlaced file are decoded to measure its frame rate."""
_SEEK_TRIES = 3
"""Seeking is inexact in some containers, so up to this many key frames are tried, each earlier than the last. After
that the file is read from its start."""

type Packet = av.Packet[Any]


class _About(BaseModel, frozen=True):
    shape: Shape
    by_decoder: bool
    """Whether frames are numbered in the order in which the decoder outputs them. That is needed when the timestamps do
    not give the display order, as in AVI."""
    has_jumps: bool
    """Whether the timestamps jump. A packet is then identified by its position in the file, not by its timestamp."""
    seeks_bytes: bool
    """Whether to seek by position in the file, not by timestamp."""
    has_sound: bool
    declared_seconds: float
    """The duration according to the file's header, or 0 if it is unknown or unreliable."""


@dataclass(frozen=True, eq=False)
class VideoFile:
    path: Path
    index: FrameIndex
    """Built by reading every packet, since the frame count in a header is often wrong."""
    about: _About

    @classmethod
    def open(cls, path: Path) -> VideoFile:
        try:
            with _open(path) as container:
                stream = _stream(container)
                frames = (frame for packet in _packets(container, [stream]) for frame in _decode(stream, packet))
                first = next(frames, None)
                opening = [first, *islice(frames, _OPENING_FRAMES - 1)] if first and first.interlaced_frame else []
                pixel, time_base = _fraction(stream.sample_aspect_ratio) or Fraction(1), _fraction(stream.time_base)
                reorders, declared = stream.cctx.has_b_frames, stream.duration or 0
                may_jump = av.format.Flags.ts_discont in av.format.Flags(container.format.flags)
            with _open(path) as container:
                has_sound = _sound(container) is not None
                packets, is_stamped = _scan(container)
        except (av.FFmpegError, ValueError) as error:
            raise TeamsheetError(
                f"{path} is not a video that can be read. Check that it plays, and was copied whole."
            ) from error
        if first is None or not time_base or len(packets) < 2:
            raise TeamsheetError(f"{path} has no moving picture that can be decoded.")

        in_decode_order = not is_stamped or bool(reorders and (np.diff([p.pts for p in packets]) > 0).all())
        stamps = sorted(frame.pts for frame in opening if frame.pts is not None)
        field_step = float(np.median(np.diff(stamps))) if len(stamps) > 1 else 0
        index = FrameIndex.of(packets, time_base, None if in_decode_order else first.pts, field_step, may_jump)
        if len(index.times) < 2:
            raise TeamsheetError(f"{path} has no moving picture that can be decoded.")
        has_jumps = len(index.clock_offsets) > 1
        about = _About(
            shape=Shape.of(first, pixel),
            by_decoder=in_decode_order or bool(index.is_squeezed.any()),
            has_jumps=has_jumps,
            has_sound=has_sound,
            seeks_bytes=may_jump and has_jumps,
            declared_seconds=0 if has_jumps else float(declared * time_base),
        )
        return cls(path, index, about)

    @classmethod
    def load(cls, path: Path, saved: Path) -> VideoFile:
        """Open the file at `path` using the index that `save` wrote to `saved`."""
        return cls(path, FrameIndex.load(saved), _About.model_validate_json(saved.with_suffix(".json").read_bytes()))

    def save(self, saved: Path) -> None:
        write_text(saved.with_suffix(".json"), self.about.model_dump_json())
        self.index.save(saved)

    @property
    def width(self) -> int:
        return self.about.shape.width

    @property
    def height(self) -> int:
        return self.about.shape.height

    @property
    def declared_seconds(self) -> float:
        return self.about.declared_seconds

    @property
    def times(self) -> Floats:
        return self.index.times

    @property
    def key_frames(self) -> Ints:
        return self.index.key_frames

    def frames(self, start: int, stop: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """Yield each frame from index `start` up to `stop` with its index, as a player shows it. Skip damaged ones."""
        return self.about.shape.show(self._numbered(start, stop))

    def packets(self, start: int, with_sound: bool = False) -> Iterator[tuple[int, VideoStream, Packet]]:
        """Yield packets, beginning at the key frame that is needed to decode frame `start`.

        Each comes with the index of its frame, or -1 if it has none, and with the video stream.
        """
        keys = self.index.keys[self.key_frames <= start]
        first, pts, _, position = keys[-1].tolist() if len(keys) > 1 else (0, 0, 0, 0)
        for target in [*keys[:0:-1][:_SEEK_TRIES].tolist(), None]:
            with _open(self.path) as container:
                video = _stream(container)
                sound = _sound(container) if with_sound else None
                if target is not None and not self._seek(container, video, *target[2:]):
                    continue
                place = 0 if target is None else None
                for packet in _packets(container, [video, *([sound] if sound else [])]):
                    is_picture = packet.size > 0 and packet.stream_index == video.index
                    if place is None and is_picture and packet.is_keyframe:
                        at, wanted = (packet.pos, position) if self.about.has_jumps else (_stamp(packet), pts)
                        if at is None or at > wanted:
                            break
                        place = first if at == wanted else None
                    if place is not None and place >= first:
                        is_frame = is_picture and place < len(self.index.frames)
                        yield int(self.index.frames[place]) if is_frame else -1, video, packet
                    place = place if place is None else place + is_picture
                if place is not None:
                    return

    def _seek(self, container: InputContainer, stream: VideoStream, dts: int, position: int) -> bool:
        try:
            if self.about.seeks_bytes:
                container.seek(position, stream=stream, unsupported_byte_offset=True)
            else:
                container.seek(dts, stream=stream)
        except av.FFmpegError:
            return False
        return True

    def _numbered(self, start: int, stop: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """Yield decoded frames with their indices. Each index is passed through the decoder as the packet's pts."""
        previous, first, order = start - 1, start, _DecoderOrder() if self.about.by_decoder else None
        # Start one key frame earlier, since counting is only right once the frames around a key frame are decoded.
        if order:
            first = int(np.append([0, 0], self.key_frames[self.key_frames <= start])[-2])
        for number, stream, packet in self.packets(first):
            packet.pts = number
            for frame in _decode(stream, packet):
                index = -1 if frame.pts is None else frame.pts
                index = order.place(index, frame.key_frame) if order and index >= 0 else index
                if previous < index < stop:
                    previous = index
                    yield index, frame
                if index >= stop - 1:
                    return


class _DecoderOrder:
    """Counts frames as the decoder puts them out, starting afresh at each key frame."""

    def __init__(self) -> None:
        self._last, self._since_key = -1, list[int]()

    def place(self, packet: int, is_key: bool) -> int:
        """Return the index of the next decoded frame. `packet` is its index according to its timestamp.

        A key frame's index is raised by the number of frames from later packets that were shown before it.
        """
        self._last = packet + sum(other > packet for other in self._since_key) if is_key else self._last + 1
        self._since_key = [] if is_key else self._since_key
        self._since_key.append(packet)
        return self._last


def _fraction(ratio: av.AVRational) -> Fraction:
    """0 if it is not set."""
    return Fraction(ratio.num, ratio.den) if ratio else Fraction(0)


def _open(path: Path) -> InputContainer:
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    return av.open(path, container_options=options)


def _stream(container: InputContainer) -> VideoStream:
    """The video stream that a player would choose: the one marked as the default, or else the largest."""
    moving = [s for s in container.streams.video if s.cctx and not s.disposition & Disposition.attached_pic]
    stream = max(moving, key=lambda s: (bool(s.disposition & Disposition.default), s.cctx.width * s.cctx.height))
    stream.cctx.thread_count = 1  # the chunks are already decoded in parallel
    return stream


def _sound(container: InputContainer) -> AudioStream | None:
    """An audio stream that can be decoded, preferably the default one. None if there is none."""
    playable = [stream for stream in container.streams.audio if stream.cctx]
    return max(playable, key=lambda stream: bool(stream.disposition & Disposition.default), default=None)


def _scan(container: InputContainer) -> tuple[list[PacketInfo], bool]:
    """List the video packets, and say whether all had a presentation timestamp.

    A packet without any timestamp is placed directly after the previous one.
    """
    found: list[PacketInfo] = []
    is_stamped, follows = True, 0
    for packet in _packets(container, [_stream(container)]):
        if packet.size:
            stamp = _stamp(packet)
            pts = follows if stamp is None else stamp
            dts, position = NO_STAMP if packet.dts is None else packet.dts, -1 if packet.pos is None else packet.pos
            found.append(PacketInfo(pts, dts, packet.is_keyframe, packet.is_discard, position))
            is_stamped, follows = is_stamped and packet.pts is not None, pts + (packet.duration or 1)
    return found, is_stamped


def _stamp(packet: Packet) -> int | None:
    return packet.dts if packet.pts is None else packet.pts


def _packets(container: InputContainer, streams: list[Any]) -> Iterator[Packet]:
    """Yield packets until the file ends or is corrupt, and then an empty packet that flushes the decoder."""
    try:
        for packet in container.demux(streams):
            if packet.size:
                if container.format.name in ("h264", "hevc"):  # a raw stream has no timestamps
                    packet.pts = packet.dts = None
                yield packet
    except av.InvalidDataError:
        pass
    yield av.Packet()


def _decode(stream: VideoStream, packet: Packet) -> list[av.VideoFrame]:
    try:
        return stream.cctx.decode(packet if packet.size else None)
    except av.InvalidDataError:
        return []
