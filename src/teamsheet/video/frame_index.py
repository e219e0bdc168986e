"""Numbering and timing a file's frames from its packets alone, even if their timestamps are irregular.

Frames are numbered in the order in which a decoder outputs them, as FFmpeg numbers them. Where the timestamps jump, as
in concatenated recordings, a new *run* starts, and time advances by the usual interval between frames.
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.base.files import Arrays

_JUMP_SECONDS = {True: 10, False: 3600}
"""A longer gap between timestamps is a jump, not a pause. The key says whether the container allows jumps, as broadcast
streams do; for those this is FFmpeg's limit. Other files keep their pauses, as players show them."""
_SQUEEZED_SECONDS = 0.0011
"""Timestamps closer than this are "squeezed": no camera records frames so close together. They come from tools that
join files without re-encoding, which push overlapping timestamps together."""
_SECOND_FIELD_STEPS = 0.6
"""A packet that follows the last frame by less than this share of a frame's time is its second field."""
_STEP_BACK_SECONDS = 0.5
"""A decoding timestamp this much earlier than the previous one is a jump. Smaller steps back can occur where FFmpeg
infers the timestamps."""
_FALLBACK_FPS = 25
"""The frame rate that is assumed if no timestamps are usable. It is also FFmpeg's default."""
NO_STAMP = -(1 << 62)


class PacketInfo(NamedTuple):
    pts: int
    dts: int
    """NO_STAMP if the container gives none."""
    is_key: bool
    is_hidden: bool
    """Whether the container's edit list hides this frame."""
    position: int
    """The packet's byte offset in the file, or -1 if it is unknown."""


@dataclass(frozen=True, eq=False)
class FrameIndex(Arrays):
    times: Floats
    """For each frame, seconds after the first."""
    clock_offsets: Floats
    """For each run, the seconds to add to the file's timestamps to get `times`."""
    frames: Ints
    """For each packet, the index of its frame, or -1 if it has none of its own."""
    keys: Ints
    """For each key frame: the index of its packet, its pts and dts, and its byte offset in the file."""

    is_squeezed: Bools
    """For each frame, whether its timestamp is too close to the previous frame's to show which comes first."""

    @classmethod
    def of(
        cls, packets: list[PacketInfo], time_base: Fraction, first_shown: int | None, field_step: float, may_jump: bool
    ) -> FrameIndex:
        """Index these packets. Those with a pts before `first_shown` cannot be decoded, and get no frame.

        `field_step` is the duration of a frame in ticks if the video is interlaced, and otherwise 0.
        """
        pts, dts, is_key, is_hidden, positions = np.array(packets, np.int64).T
        frames, runs, count = np.full(len(pts), -1), [], 0
        went_back = (dts[1:] != NO_STAMP) & (np.diff(dts) < -_STEP_BACK_SECONDS / time_base)
        jumps = went_back | (np.abs(np.diff(pts)) > float(_JUMP_SECONDS[may_jump] / time_base))
        for start, stop in pairwise(_run_starts(pts, is_key == 1, jumps)):
            own = start + np.flatnonzero(is_hidden[start:stop] == 0)
            if start == 0 and first_shown is not None and first_shown in pts[own]:
                own = own[pts[own] >= first_shown]
            own = own[np.argsort(pts[own], kind="stable")]
            own = own[_first_fields(pts[own], field_step)] if field_step and len(own) else own
            frames[own], count = count + np.arange(len(own)), count + len(own)
            runs += [pts[own]] if len(own) else []
        times = _times(runs, float(time_base))
        ends = np.cumsum([len(run) for run in runs], dtype=np.int64) - 1
        offsets = times[ends] - np.array([run[-1] for run in runs]) * float(time_base)
        keys = np.column_stack([np.arange(len(pts)), pts, np.where(dts == NO_STAMP, pts, dts), positions])
        steps = np.concatenate([np.empty(0), *(np.diff(run, prepend=-np.inf) for run in runs)]) * float(time_base)
        return cls(times, offsets, frames, keys[is_key == 1], steps < _SQUEEZED_SECONDS)

    @property
    def key_frames(self) -> Ints:
        """The index of each key frame. One that is hidden counts as the frame after the last one before it."""
        before = np.append(0, np.maximum.accumulate(self.frames) + 1)
        indices: Ints = np.maximum(self.frames[self.keys[:, 0]], before[self.keys[:, 0]])
        return indices


def _run_starts(pts: Ints, is_key: Bools, jumps: Bools) -> list[int]:
    """Return the index of each run's first packet, followed by the number of packets.

    A run also starts at a key frame whose pts is not later than all before it, since the clock must have gone back.
    """
    starts, latest = [0], int(pts[0])
    for place, (stamp, key, has_jumped) in enumerate(
        zip(pts[1:].tolist(), is_key[1:].tolist(), jumps.tolist(), strict=True), 1
    ):
        if has_jumped or (key and stamp <= latest):
            starts.append(place)
            latest = stamp
        latest = max(latest, stamp)
    return [*starts, len(pts)]


def _first_fields(stamps: Ints, step: float) -> list[int]:
    """Return the index of each frame's first field. Camcorders give each field its own packet and timestamp."""
    kept, values = [0], stamps.tolist()
    for place, stamp in enumerate(values):
        if stamp - values[kept[-1]] > _SECOND_FIELD_STEPS * step:
            kept.append(place)
    return kept


def _times(runs: list[Ints], tick: float) -> Floats:
    """Return each frame's time. Intervals are summed in ticks, so an ordinary file's times match its timestamps."""
    steps = np.concatenate([np.empty(0), *(np.diff(run, prepend=run[0]) for run in runs)])[1:]
    is_known = steps * tick >= _SQUEEZED_SECONDS
    usual = np.median(steps[is_known]) if is_known.any() else 1 / (_FALLBACK_FPS * tick)
    is_squeezed = ~is_known & (steps > 0)
    is_known[1:] &= ~(is_squeezed[:-1] & (steps[1:] < usual))  # the short interval after a squeezed one is wrong too
    times: Floats = np.cumsum(np.append(0, np.where(is_known, steps, usual))) * tick
    return times
