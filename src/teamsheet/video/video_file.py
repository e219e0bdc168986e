"""One video file, with its frames numbered, timed and shaped as a player shows them."""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import av
import av.filter
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from teamsheet.match import TeamsheetError
from teamsheet.match.arrays import Floats, Ints
from teamsheet.match.files import atomic

# FFmpeg also "plays" text files, and playlists that name other files or hosts.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,mxf,ogg,dv,h264,hevc,ivf,nut,yuv4mpegpipe,gif"
_TURNS = {1: [("transpose", "cclock")], 2: [("hflip", ""), ("vflip", "")], 3: [("transpose", "clock")]}
_SEEK_MARGIN_SECONDS = 3
"""Seeking in a transport stream can land late by as much as sound and picture are stored apart."""

Packet: TypeAlias = "av.Packet[Any]"


@dataclass(frozen=True, eq=False)
class VideoFile:
    path: Path
    width: int
    height: int
    stamps: Ints
    """Each frame's timestamp, in display order. Headers' frame counts are often wrong, so these are read."""
    time_base: Fraction
    keys: Ints
    """For each key frame, the timestamps at which it is shown and decoded."""
    in_decode_order: bool
    """The container (AVI, a raw stream) stamps packets as they come, not as they are shown."""
    interlaced: bool
    turns: int
    """Quarter turns anticlockwise that make the picture upright."""
    stretched: bool
    """Its pixels are not square."""
    declared_seconds: float

    @classmethod
    def open(cls, path: Path) -> "VideoFile":
        try:
            with _open(path) as container:
                stream = _stream(container)
                frames = (frame for packet in _packets(container, stream) for frame in _decode(stream, packet))
                first = next(frames, None)
                opening = [f.pts for f in (first, *islice(frames, 8))] if first and first.interlaced_frame else []
                pixel, time_base = stream.sample_aspect_ratio or Fraction(1), stream.time_base
                reorders, declared = stream.codec_context.has_b_frames, stream.duration or 0
            with _open(path) as container:
                packets = [
                    (p.pts, p.pts if p.dts is None else p.dts, p.is_keyframe, p.is_discard)
                    for p in _packets(container, _stream(container))
                    if p.pts is not None
                ]
        except (av.FFmpegError, IndexError) as error:
            raise TeamsheetError(
                f"{path} is not a video that can be read. Check that it plays, and was copied whole."
            ) from error
        if first is None or time_base is None or len(packets) < 2:
            raise TeamsheetError(f"{path} has no moving picture that can be decoded.")

        shown, decoded, key, hidden = np.array(packets).T
        in_decode_order = bool(reorders and (np.diff(shown) > 0).all())
        start = shown[0] if in_decode_order else first.pts
        stamps = np.unique(shown[(hidden == 0) & (shown >= start)])
        width, height = round(first.width * pixel), first.height
        turns = round(first.rotation / 90) % 4
        return cls(
            path,
            *((height, width) if turns % 2 else (width, height)),
            stamps=_without_second_fields(stamps, [stamp for stamp in opening if stamp is not None]),
            time_base=time_base,
            keys=np.column_stack([shown, decoded])[key == 1],
            in_decode_order=in_decode_order,
            interlaced=bool(first.interlaced_frame),
            turns=turns,
            stretched=width != first.width,
            declared_seconds=float(declared * time_base),
        )

    @classmethod
    def load(cls, path: Path, index: Path) -> "VideoFile":
        """The file at `path`, from what `save` wrote of it."""
        with np.load(index, allow_pickle=False) as stored:
            about = {name: array if array.ndim else array.item() for name, array in stored.items()}
        return cls(path, time_base=Fraction(about.pop("time_base")), **about)

    def save(self, index: Path) -> None:
        about: dict[str, Any] = vars(self) | {"time_base": str(self.time_base)}
        with atomic(index) as scratch:
            np.savez(scratch, allow_pickle=False, **{name: value for name, value in about.items() if name != "path"})

    @property
    def times(self) -> Floats:
        seconds: Floats = (self.stamps - self.stamps[0]) * float(self.time_base)
        return seconds

    @property
    def key_frames(self) -> Ints:
        return np.searchsorted(self.stamps, self.keys[:, 0])

    @property
    def filters(self) -> list[tuple[str, str]]:
        """FFmpeg's filters that make a frame what a player shows. An index holds none, since it may be a stranger's."""
        width, height = (self.height, self.width) if self.turns % 2 else (self.width, self.height)
        scale = [("scale", f"{width:d}:{height:d}")]
        return [("yadif", "")] * self.interlaced + scale * self.stretched + _TURNS.get(self.turns, [])

    def frames(self, start: int, stop: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """The upright frames from index `start` up to `stop`, less those that are damaged."""
        frames = self._numbered(start, stop)
        return self._filtered(frames) if self.filters else frames

    def sound(self, rate: int, seconds: float) -> Iterator[tuple[float, Floats]]:
        """Blocks of stereo samples from a little before this time on, each with its seconds after the first frame."""
        resampler, start = av.AudioResampler("fltp", "stereo", rate), float(self.stamps[0] * self.time_base)
        with _open(self.path) as container, suppress(av.InvalidDataError):  # what follows damage is silent
            if seconds > _SEEK_MARGIN_SECONDS and container.streams.audio:
                container.seek(round((start + seconds - _SEEK_MARGIN_SECONDS) * av.time_base))
            for frame in container.decode(audio=0) if container.streams.audio else ():
                for block in resampler.resample(frame):
                    yield (block.time or 0) - start, block.to_ndarray().astype(np.float32)

    def _numbered(self, start: int, stop: int) -> Iterator[tuple[int, av.VideoFrame]]:
        waiting: list[int] = []
        previous = start - 1
        for stream, packet in self._packets_for(start):
            if self.in_decode_order and packet.pts is not None:
                heapq.heappush(waiting, packet.pts)
            for frame in _decode(stream, packet):
                stamp = heapq.heappop(waiting) if waiting else frame.pts
                if stamp is None or stamp < self.stamps[0]:
                    continue
                index = int(np.searchsorted(self.stamps, stamp))
                if previous < index < stop:
                    previous = index
                    yield index, frame
                if index >= stop - 1:
                    return

    def _packets_for(self, start: int) -> Iterator[tuple[VideoStream, Packet]]:
        """Packets from the key frame that frame `start` needs. Seeking is inexact in some containers."""
        earlier = self.keys[self.keys[:, 0] <= self.stamps[start]]
        wanted = int(earlier[-1, 0]) if len(earlier) > 1 else None
        for target in [*earlier[:0:-1, 1][:3].tolist(), None]:
            with _open(self.path) as container:
                stream = _stream(container)
                if target is not None:
                    try:
                        container.seek(target, stream=stream)
                    except av.FFmpegError:
                        continue
                found = wanted is None
                for packet in _packets(container, stream):
                    found = found or packet.pts == wanted
                    if found:
                        yield stream, packet
                    elif packet.is_keyframe and (packet.pts or 0) > (wanted or 0) and target is not None:
                        break
                if found:
                    return

    def _filtered(self, frames: Iterator[tuple[int, av.VideoFrame]]) -> Iterator[tuple[int, av.VideoFrame]]:
        graph: av.filter.Graph | None = None
        indices: list[int] = []
        for index, frame in frames:
            frame.pts, frame.time_base = index, Fraction(1)
            if graph is None:
                graph = av.filter.Graph()
                source = graph.add_buffer(
                    width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
                )
                steps = [graph.add(name, arguments or None) for name, arguments in self.filters]
                graph.link_nodes(source, *steps, graph.add("buffersink")).configure()
            indices.append(index)
            yield from ((indices.pop(0), ready) for ready in _pass_through(graph, frame))
        if graph is not None:
            yield from ((indices.pop(0), ready) for ready in _pass_through(graph, None))


def _without_second_fields(stamps: Ints, opening: list[int]) -> Ints:
    """Camcorders give each field a packet and a timestamp. `opening` has those of the first interlaced frames."""
    if len(opening) < 2:
        return stamps
    kept, too_soon = [stamps[0]], 0.6 * np.median(np.diff(np.sort(opening)))
    for stamp in stamps[1:]:
        if stamp - kept[-1] > too_soon:
            kept.append(stamp)
    return np.array(kept)


def _open(path: Path) -> InputContainer:
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    return av.open(f"file:{path}", container_options=options, metadata_errors="ignore")


def _stream(container: InputContainer) -> VideoStream:
    moving = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    stream = moving[0]
    stream.thread_count = 1  # chunks run side by side
    return stream


def _packets(container: InputContainer, stream: VideoStream) -> Iterator[Packet]:
    """The packets up to the end or the first break in the container, then the empty one that flushes."""
    count = 0
    try:
        for packet in container.demux(stream):
            if packet.size:
                if container.format.name in ("h264", "hevc"):  # a raw stream has no timestamps
                    packet.pts = packet.dts = count * (packet.duration or 1)
                count += 1
                yield packet
    except av.InvalidDataError:
        pass
    yield av.Packet()


def _decode(stream: VideoStream, packet: Packet) -> list[av.VideoFrame]:
    try:
        return stream.codec_context.decode(packet if packet.size else None)
    except av.InvalidDataError:
        return []


def _pass_through(graph: av.filter.Graph, frame: av.VideoFrame | None) -> Iterator[av.VideoFrame]:
    graph.vpush(frame)
    while True:
        try:
            yield graph.vpull()
        except (av.BlockingIOError, av.EOFError):
            return
