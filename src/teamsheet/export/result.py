"""The data that every export format is written from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Ints
from teamsheet.base.progress import Progress, silently
from teamsheet.base.times import clock
from teamsheet.match import Match, Player, Roster, Track
from teamsheet.match.naming import Source

BATCH_FRAMES = 2000
_NUMBER_DIGITS_LIMIT = 9
"""A player id can be a track number if it has fewer digits than this, which keeps it within 32 bits."""
SOURCES = [source.name.lower() for source in Source]


@dataclass(frozen=True, eq=False)
class Result:
    match: Match
    roster: Roster
    tracks: dict[str, Track]
    """The tracks of the chosen players on the chosen frames, by player id and in the roster's order."""
    frames: Ints
    """The chosen frames."""
    nameless: Ints
    """The rows of the tracklets that are not named as a player, less spectators. Empty if players were chosen."""
    videos: Sequence[Path] = ()
    """Where the source videos are, if they have moved."""
    served_folder: Path | None = None
    """A folder directly under Label Studio's document root, whose files it serves."""
    url_prefix: str = ""
    """The URL path under which that Label Studio runs, if it is not at the root."""
    progress: Progress = field(default=silently)

    @cached_property
    def players(self) -> list[Player]:
        """The player of each track, in the order of `tracks`."""
        by_id = {player.id: player for player in self.roster}
        return [by_id[player] for player in self.tracks]

    @cached_property
    def numbers(self) -> dict[str, int]:
        """A track number for each player: the id if all ids are plain numbers, or else the position in the roster."""
        ids = self.roster.ids
        plain = all(
            player.isdecimal() and player == str(int(player)) and len(player) < _NUMBER_DIGITS_LIMIT for player in ids
        )
        return {player: int(player) if plain else place for place, player in enumerate(ids, 1)}

    def clock_text(self, frame: int) -> str:
        """What a video shows in its corner: the time that `find` takes, and whether this is a replay."""
        is_replay = self.match.shots.is_replay(np.array(frame))
        return clock(self.match.timeline.times[frame - 1]) + " Replay" * bool(is_replay)

    def batches(self) -> Iterator[tuple[Ints, Ints, Track]]:
        """Yield the boxes in batches of frames, in order of frame.

        Each batch is its frames, the index in `players` of each box's player, and the boxes.
        """
        for start in range(0, len(self.frames), BATCH_FRAMES):
            frames = self.frames[start : start + BATCH_FRAMES]
            parts = [
                t.take(slice(*np.searchsorted(t.frames, [frames[0], frames[-1] + 1]))) for t in self.tracks.values()
            ]
            owners = np.repeat(np.arange(len(parts)), [len(part.frames) for part in parts])
            boxes = Track.join(parts)
            order = np.argsort(boxes.frames, kind="stable")
            yield frames, owners[order], boxes.take(order)
            self.progress("Exporting", start + len(frames), len(self.frames))

    def spans(self, track: Track) -> list[Track]:
        """The track, cut wherever a frame is missing, and where a replay starts or ends."""
        breaks = (np.diff(track.frames) > 1) | np.diff(self.match.shots.is_replay(track.frames))
        starts = [0, *(1 + np.flatnonzero(breaks)).tolist()]
        return [track.take(slice(start, stop)) for start, stop in zip(starts, [*starts[1:], None], strict=True)]
