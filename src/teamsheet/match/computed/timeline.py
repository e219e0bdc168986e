"""What is known of each frame: its time, its shot and where the camera points."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from teamsheet.base.arrays import Floats, Ints, ranges
from teamsheet.base.files import Arrays
from teamsheet.base.times import Range


@dataclass(frozen=True, eq=False)
class Timeline(Arrays):
    """One row for each frame. Frames count from 1, so frame f is row f - 1."""

    times: Floats
    """Seconds from the start of the match's first video."""
    shots: Ints
    """Goes up by one at each cut."""
    camera: Floats
    """The scale and x, y shift that map a frame's pixels to stabilised coordinates, which are the pixels of the first
    frame of its shot."""
    copy_times: Floats
    """Seconds into the working copy, or NaN for a frame that was left out."""

    @classmethod
    def from_steps(cls, times: Floats, steps: Floats, cuts: Ints, copy_times: Floats | None = None) -> Timeline:
        """Accumulate `steps`: for each frame, the scale and x, y shift that map its pixels to the previous frame's."""
        camera = np.tile([1.0, 0.0, 0.0], (len(times), 1))
        for start, stop in zip([0, *cuts], [*cuts, len(times)], strict=True):
            moves = steps[start + 1 : stop].astype(np.float64)
            camera[start + 1 : stop, 0] = np.cumprod(moves[:, 0])
            camera[start + 1 : stop, 1:] = np.cumsum(camera[start : stop - 1, :1] * moves[:, 1:], axis=0)
        return cls(
            times,
            np.searchsorted(cuts, np.arange(len(times)), side="right"),
            camera,
            times if copy_times is None else copy_times,
        )

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def durations(self) -> Floats:
        """How many seconds each frame stands for."""
        return np.asarray(np.gradient(self.times))

    def frames_in(self, periods: Sequence[Range]) -> Ints:
        return frames_in(self.times, periods)

    def shot_spans(self) -> tuple[Ints, Ints]:
        """The first and the last frame of each shot that was preprocessed."""
        edges = np.flatnonzero(np.diff(self.shots, prepend=-1, append=-1))
        is_preprocessed = ~np.isnan(self.copy_times[edges[:-1]])
        return edges[:-1][is_preprocessed] + 1, edges[1:][is_preprocessed]

    def to_stabilised(self, frames: Ints, boxes: Floats) -> Floats:
        """Boxes as a camera that never moved would see them."""
        camera = self.camera[frames - 1]
        stabilised: Floats = boxes * camera[..., :1]
        stabilised[..., :2] += camera[..., 1:]
        return stabilised

    def from_stabilised(self, frames: Ints, stabilised: Floats) -> Floats:
        camera = self.camera[frames - 1]
        boxes: Floats = stabilised / camera[..., :1]
        boxes[..., :2] -= camera[..., 1:] / camera[..., :1]
        return boxes

    def interpolate(self, frames: Ints, boxes: Floats, gaps: Ints) -> tuple[Ints, Ints, Floats]:
        """Fill gaps in a track by linear interpolation in stabilised coordinates.

        `gaps` are the rows after which frames are missing. Returns three arrays with an entry for each new box: the row
        before its gap, its frame, and the box.
        """
        gap, new_frames = ranges(frames[gaps] + 1, frames[gaps + 1])
        before = gaps[gap]
        start, end = (self.to_stabilised(frames[rows], boxes[rows]) for rows in (before, before + 1))
        started, ended = self.times[frames[before] - 1], self.times[frames[before + 1] - 1]
        share = (self.times[new_frames - 1] - started) / (ended - started)
        return before, new_frames, self.from_stabilised(new_frames, start + share[:, None] * (end - start))


def frames_in(times: Floats, periods: Sequence[Range]) -> Ints:
    """The frames whose times lie in any of the periods, each without its end. With no periods, all frames."""
    inside = [(times >= start - 1e-6) & (times < end - 1e-6) for start, end in periods or [(0, np.inf)]]
    return 1 + np.flatnonzero(np.any(inside, axis=0))


def close_gaps(times: Floats, frames: Ints, fps: float) -> Floats:
    """When each of these frames is shown in a video that has only them."""
    steps = np.where(np.diff(frames) == 1, np.diff(times[frames - 1]), 1 / fps)
    return np.cumsum(np.append(0.0, steps))
