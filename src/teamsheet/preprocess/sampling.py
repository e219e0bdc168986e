"""Frames from all through the footage, decoded as cheaply as its key frames allow."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Ints, Picture, spread
from teamsheet.video import Footage, Motion, WorkingCopy, to_picture

_LEAD = 2
"""This many frames before a sample are encoded too, so that the sample has motion vectors."""
_APART_SECONDS = 1.5
"""Samples that follow the same key frame are this far apart, so that they differ."""
_MOST_A_KEY_FRAME = 4
"""With more samples than this for each key frame, they are spread evenly, although that takes more decoding."""


@dataclass(frozen=True, eq=False)
class SampledFrame:
    number: int
    picture: Picture
    motion: Motion


def choose_frames(footage: Footage, count: int, allowed: Ints) -> list[Ints]:
    """About `count` of the allowed frames, evenly spread, in runs that each follow one key frame."""
    keys = np.union1d(footage.key_frames, [1])
    wanted = allowed[spread(len(allowed), count)]
    group = np.searchsorted(keys, wanted, side="right") - 1
    if len(np.unique(group)) >= count / _MOST_A_KEY_FRAME:
        place = np.arange(count) - np.searchsorted(group, group)
        near = np.minimum(wanted, keys[group] + _LEAD + place * round(_APART_SECONDS * footage.fps))
        wanted = allowed[np.searchsorted(allowed, near)]
    wanted = np.unique(wanted)
    return np.split(wanted, 1 + np.flatnonzero(np.diff(np.searchsorted(keys, wanted, side="right"))))


def read_pictures(footage: Footage, run: Ints) -> Iterator[Picture]:
    """The same as `read_frames`, for a caller that needs no motion."""
    for number, (frame, lost) in enumerate(footage.frames(int(run[0]), int(run[-1])), int(run[0])):
        if number in run and not lost:
            yield to_picture(frame, footage.size)


def read_frames(footage: Footage, run: Ints) -> Iterator[SampledFrame]:
    """The frames of one run, except any that are damaged."""
    first = max(1, int(run[0]) - _LEAD)
    with tempfile.TemporaryDirectory() as scratch, WorkingCopy(Path(scratch, "copy.mp4"), footage) as copy:
        for number, (frame, lost) in enumerate(footage.frames(first, int(run[-1])), first):
            ahead = run[np.searchsorted(run, number)] - number
            if ahead <= _LEAD:
                motion = copy.add(frame, (number - first) / footage.fps)
                if ahead == 0 and not lost:
                    yield SampledFrame(number, to_picture(frame, footage.size), motion)
