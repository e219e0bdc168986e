"""A match's videos, played one after the other."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import av
import numpy as np

from teamsheet.base.arrays import Floats, Ints, offsets_of
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import fingerprint
from teamsheet.base.times import Range, clock
from teamsheet.video.frame_folder import FrameFolder, pictures_in
from teamsheet.video.video_file import VideoFile

MAX_PIXELS = 8192 * 4320
MAX_HOURS = 12
_BYTES_A_KILOBIT = 125
# These were set by hand.
_PAUSE_STEPS = 1.5
"""An interval between frames of this many median intervals or more is left out of the frame rate."""
_GAP_SECONDS, _GAP_STEPS = 0.3, 8
"""An interval longer than both this many seconds and this many median intervals is reported as possible damage."""
_FINGERPRINT_PICTURES = 8
"""The fingerprint of a folder is taken from at most this many of its pictures."""


@dataclass(frozen=True, eq=False)
class Footage:
    """The videos as one sequence. Frames count from 1, and frames and times continue from each video to the next."""

    videos: tuple[VideoFile | FrameFolder, ...]

    @classmethod
    def open(cls, paths: Sequence[Path], indices: Path | None = None) -> Footage:
        """Open the videos.

        Indexing a file reads all of it, so each index is cached in the folder `indices` if given.
        """
        for path in paths:
            if not path.exists():
                raise TeamsheetError(f"{path}: no such video file.")
        footage = cls(tuple(FrameFolder.open(path) if path.is_dir() else _open_file(path, indices) for path in paths))
        for video in footage.videos:
            size = f"{video.path} is {video.width}x{video.height}"
            if video.width * video.height > MAX_PIXELS:
                raise TeamsheetError(f"{size}, over the limit of 8192x4320. Scale it down.")
            if (video.width, video.height) != footage.size:
                raise TeamsheetError(
                    f"{size} but {paths[0]} is {footage.size[0]}x{footage.size[1]}. "
                    "The videos of one match must be the same size."
                )
        if footage.times[-1] > MAX_HOURS * 3600:
            raise TeamsheetError(f"{paths[0]}: the footage is over the limit of {MAX_HOURS} hours.")
        return footage

    def absolute(self) -> Footage:
        """Return a copy with absolute paths, which works from any current directory."""
        return Footage(tuple(replace(video, path=video.path.absolute()) for video in self.videos))

    def save_indices(self, indices: Path) -> None:
        for video in self.videos:
            if isinstance(video, VideoFile):
                _save_index(video, indices)

    def __len__(self) -> int:
        return len(self.times)

    @property
    def size(self) -> tuple[int, int]:
        return self.videos[0].width, self.videos[0].height

    @cached_property
    def times(self) -> Floats:
        parts, start = [], 0.0
        for video in self.videos:
            parts.append(start + video.times)
            start = parts[-1][-1] + np.median(np.diff(video.times))
        return np.concatenate(parts)

    @cached_property
    def fps(self) -> float:
        """The mean frame rate, not counting pauses. Taking the mean cancels the rounding of timestamps."""
        steps = np.diff(self.times)
        return round(float(1 / steps[steps < _PAUSE_STEPS * np.median(steps)].mean()), 3)

    @cached_property
    def kilobits_a_second(self) -> float:
        """The mean bit rate of the files. It is infinite for folders of pictures."""
        sizes = [video.path.stat().st_size if video.path.is_file() else np.inf for video in self.videos]
        return float(sum(sizes) / _BYTES_A_KILOBIT / self.times[-1])

    @cached_property
    def starts(self) -> Ints:
        """The first frame of each video, and the frame after the last."""
        return 1 + offsets_of([len(video.times) for video in self.videos])

    @property
    def spans(self) -> list[Range]:
        """When each video starts and ends."""
        return list(pairwise([*self.times[self.starts[:-1] - 1].tolist(), float(self.times[-1]) + 1 / self.fps]))

    @cached_property
    def key_frames(self) -> Ints:
        """The frames from which decoding can start at no extra cost."""
        return np.concatenate([self.starts[n] + video.key_frames for n, video in enumerate(self.videos)])

    def frames(self, first: int, last: int) -> Iterator[tuple[av.VideoFrame, bool]]:
        """Yield each frame and whether it was lost. A neighbouring frame replaces one that cannot be decoded."""
        previous, expected = None, first
        for start, video in zip(self.starts.tolist(), self.videos, strict=False):
            low, high = max(first - start, 0), min(last + 1 - start, len(video.times))
            for index, frame in video.frames(low, high) if low < high else ():
                for _ in range(expected, start + index):
                    yield previous or frame, True
                yield frame, False
                previous, expected = frame, start + index + 1
        for _ in range(expected, last + 1):
            yield previous or av.VideoFrame.from_ndarray(np.zeros((*self.size[::-1], 3), np.uint8)), True

    def describe_damage(self, lost: Ints) -> Iterator[str]:
        """Yield a warning for each kind of damage. `lost` has the frames that could not be decoded."""
        if len(lost):
            first, last = (clock(self.times[frame - 1]) for frame in lost[[0, -1]])
            yield f"{len(lost)} frames from {first} to {last} are damaged; the picture stands still there."
        for video in self.videos:
            steps = np.diff(video.times)
            if len(gaps := np.flatnonzero(steps > max(_GAP_SECONDS, _GAP_STEPS * float(np.median(steps))))):
                seconds, first = steps[gaps].sum(), clock(video.times[gaps[0]])
                yield f"{video.path} has no pictures for {seconds:.1f} s in all, first at {first}. It may be damaged."
            if video.declared_seconds > video.times[-1] + 1:
                ends, should = clock(video.times[-1]), clock(video.declared_seconds)
                yield f"{video.path} is cut off: it ends at {ends}, but should last {should}."


def _open_file(path: Path, indices: Path | None) -> VideoFile:
    if indices and (index := _index_path(path, indices)).exists():
        return VideoFile.load(path, index)
    video = VideoFile.open(path)
    if indices:
        _save_index(video, indices)
    return video


def _index_path(path: Path, indices: Path) -> Path:
    return indices / f"index-{fingerprint(path)}.npz"


def _save_index(video: VideoFile, indices: Path) -> None:
    with suppress(OSError):  # a read-only folder works too, only slower
        indices.mkdir(exist_ok=True)
        video.save(_index_path(video.path, indices))


def video_fingerprint(path: Path) -> str:
    """The fingerprint of a video file or of a folder of pictures."""
    if not path.is_dir():
        return fingerprint(path)
    files = [file for _, file in sorted(pictures_in(path).items())]
    some = "".join(map(fingerprint, files[:: 1 + len(files) // _FINGERPRINT_PICTURES]))
    return f"{len(files)}-{hashlib.sha256(some.encode()).hexdigest()[:16]}"
