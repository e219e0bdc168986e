"""The data that every export format is written from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from teamsheet.base.arrays import Ints
from teamsheet.base.progress import Progress, silently
from teamsheet.base.times import clock
from teamsheet.match import Match, Player, Roster, Track
from teamsheet.match.naming import Source
from teamsheet.match.tracks import ball_track

if TYPE_CHECKING:
    from teamsheet.pitch.metres import Metres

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
    nameless: Track
    """The boxes of those who are not named as a player, less spectators. Empty if players were chosen."""
    metres: Metres | None = None
    """None unless the match is calibrated."""
    has_map: bool = False
    """Whether a video shows a small map of the pitch."""
    is_renumbered: bool = False
    """Whether the file numbers the chosen frames from 1, as a clip or a sequence of pictures does."""
    step: int = 1
    """One frame in this many was chosen."""
    split: Mapping[str, Ints] | None = None
    """The frames for training and for validation, if some are kept apart."""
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

    @property
    def length(self) -> int:
        """How many frames the file's video has."""
        return len(self.frames) if self.is_renumbered else self.match.manifest.frames

    def numbered(self, frames: Ints) -> Ints:
        """The file's numbers for these frames, from 1."""
        return 1 + np.searchsorted(self.frames, frames) if self.is_renumbered else frames

    def on(self, frames: Ints) -> Result:
        """With only the boxes on these frames."""
        is_chosen = np.isin(np.arange(self.match.manifest.frames + 1), frames)
        tracks = {player: track.take(is_chosen[track.frames]) for player, track in self.tracks.items()}
        return replace(self, tracks=tracks, frames=frames, nameless=self.nameless.take(is_chosen[self.nameless.frames]))

    def with_ball(self) -> Result:
        """With the ball as one more player, if it is measured."""
        if self.metres is None or (ball := self.metres.ball) is None:
            return self
        roster = replace(self.roster, players=(*self.roster.players, Player(ball)))
        return replace(self, roster=roster, tracks=self.tracks | {ball: ball_track(self.match)}).on(self.frames)

    def subsets(self) -> dict[str, Result]:
        return {name: self.on(frames) for name, frames in self.split.items()} if self.split else {"default": self}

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
            parts = [track.between(frames[0], frames[-1]) for track in self.tracks.values()]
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
