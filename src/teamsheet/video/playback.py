"""Reading a preprocessed match's frames: from its source videos if they are available, or else its working copy."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.base.errors import TeamsheetError
from teamsheet.match import Match, layout
from teamsheet.video.footage import Footage, video_fingerprint

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Playback:
    footage: Footage
    numbers: Ints
    """The match's number for each frame of the footage. It is 0 for the still that starts an early edition."""
    scale: Floats
    """Multiply the match's boxes by this to get pixels of this footage."""
    is_source: bool

    @classmethod
    def of_copy(cls, match: Match) -> Playback:
        footage, times = Footage.open([match.working_copy], match.computed / layout.CACHE), match.timeline.copy_times
        numbers, has_lead = 1 + np.flatnonzero(~np.isnan(times)), np.nanmin(times) > 0
        scale = np.tile(np.divide(footage.size, (match.manifest.width, match.manifest.height)), 2)
        return cls(footage, np.append(0, numbers) if has_lead else numbers, scale, is_source=False)

    @classmethod
    def best(cls, match: Match, videos: Sequence[Path] = ()) -> Playback:
        """Use the source videos if possible, or else the working copy.

        `videos` gives their paths if they have moved.
        """
        paths = list(videos) or [match.folder / path for path in match.manifest.video_paths]
        if paths and [path.exists() and video_fingerprint(path) for path in paths] == match.manifest.videos:
            footage, manifest = Footage.open(paths, match.folder / layout.CACHE), match.manifest
            if (len(footage), footage.size) == (manifest.frames, (manifest.width, manifest.height)):
                return cls(footage, np.arange(1, manifest.frames + 1), np.ones(4), is_source=True)
            # The source decodes differently than it did in preprocessing, so the boxes fit only the copy.
            return cls.of_copy(match)
        if videos:
            raise TeamsheetError(f"{match.folder} was not made from {', '.join(map(str, videos))}.")
        return cls.of_copy(match)

    def decoding_starts(self, frames: Ints) -> tuple[Ints, Ints]:
        """For each frame, return the index of the key frame that decoding starts from, and its distance from that."""
        places = 1 + np.searchsorted(self.numbers, frames)
        keys = np.searchsorted(self.footage.key_frames, places, side="right") - 1
        return keys, places - self.footage.key_frames[keys]

    def frames(self, wanted: Ints) -> Iterator[tuple[int, av.VideoFrame]]:
        """Yield the wanted frames that the footage has, in order, each with its frame number in the match."""
        places = 1 + np.flatnonzero(np.isin(self.numbers, wanted))
        skippable = np.diff(np.searchsorted(self.footage.key_frames, places, side="right")) * (np.diff(places) > 1)
        for run in np.split(places, 1 + np.flatnonzero(skippable)) if len(places) else ():
            own = set(run.tolist())
            for place, (frame, _) in enumerate(self.footage.frames(run[0], run[-1]), run[0]):
                if place in own:
                    yield int(self.numbers[place - 1]), frame


def open_playback(match: Match, videos: Sequence[Path] = ()) -> Playback:
    """`Playback.best`, with a warning if that is not the source."""
    playback = Playback.best(match, videos)
    if not playback.is_source:
        log.warning("The smaller, silent working copy is used. If the source video has moved, give --video.")
    return playback
