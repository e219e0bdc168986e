"""What an export held when it was written, so that the user's edits can be told from later changes of the names."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints, Strings
from teamsheet.base.boxes import areas, clip
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import Arrays
from teamsheet.match import layout
from teamsheet.match.folder import Match
from teamsheet.match.tracks import Track
from teamsheet.match.work.corrections import CorrectedBoxes
from teamsheet.match.work.roster import Roster
from teamsheet.readers.keyframes import Keyframes

_STEPS_A_PIXEL = 4
"""Boxes are kept in 16 bits, which at this resolution is enough for the largest picture."""
MOVED_PIXELS = 0.7
"""A box has been moved if a value differs by more than this. An editor that rounds to whole pixels changes less."""


@dataclass(frozen=True, eq=False)
class Comparison:
    changed: CorrectedBoxes
    kept_share: float
    """Of the export's boxes, the share that the file has as they were."""


@dataclass(frozen=True, eq=False)
class Exported(Arrays):
    frames: Ints
    """The match's frames that it covers."""
    is_renumbered: Bools
    """Whether the file numbers those from 1, as a clip or a sequence of pictures does."""
    players: Strings
    names: Strings
    """What the file calls each player."""
    owners: Ints
    """For each box, its player's place in `players`."""
    box_frames: Ints
    boxes: Ints

    @classmethod
    def of(cls, tracks: Mapping[str, Track], names: Mapping[str, str], frames: Ints, renumbered: bool) -> Exported:
        """`names` has every player of the roster."""
        places, boxes = {player: place for place, player in enumerate(names)}, Track.join(list(tracks.values()))
        owners = np.repeat(np.array([places[p] for p in tracks], np.uint8), [len(t.frames) for t in tracks.values()])
        return cls(
            frames.astype(np.int32),
            np.array(renumbered),
            np.array(list(names), str),
            np.array(list(names.values()), str),
            owners,
            boxes.frames.astype(np.int32),
            (_STEPS_A_PIXEL * np.maximum(boxes.boxes, 0)).round().astype(np.uint16),
        )

    def keep(self, folder: Path, format: str) -> str:
        """Store it in the match folder, and return its name there. Equal exports share a file."""
        digest = hashlib.sha256(b"".join(array.tobytes() for array in vars(self).values())).hexdigest()[:12]
        path = path_of(folder, name := f"{format}-{digest}")
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            self.save(path)
        return name

    def compare(self, edited: Keyframes, match: Match, roster: Roster) -> Comparison:
        """What differs in the edited file. Its boxes are cut to the picture."""
        players, tracks = np.unique([*self.players, *self._players_of(edited, roster)], return_inverse=True)
        rows, frames, boxes, is_held = self._on_every_frame(edited, match)
        stride = match.manifest.frames + 1
        keys = tracks[len(self.players) :][edited.tracks[rows]] * stride + frames
        old_keys = tracks[self.owners] * stride + self.box_frames

        every = np.union1d(keys, old_keys)
        was, now = np.full((2, len(every), 4), np.nan, np.float32)
        was[np.searchsorted(every, old_keys)] = self.boxes / _STEPS_A_PIXEL
        at = np.searchsorted(every, keys)
        is_same = np.abs(boxes - was[at]).max(axis=1) <= MOVED_PIXELS
        # Of two boxes for one player, a new one wins, unless it is only the last of a track that was never ended.
        is_new = ~is_same & ~is_held
        if len(twice := np.flatnonzero(np.bincount(at[is_new]) > 1)):
            player, frame = divmod(every[twice[0]], stride)
            number = 1 + np.searchsorted(self.frames, frame) if self.is_renumbered else frame
            raise TeamsheetError(
                f"{edited.where} has two new boxes for {roster.titles.get(players[player], players[player])} on frame "
                f"{number}, counting from 1. Delete one, or give it another name."
            )
        for rank in (~is_same & is_held, is_same, is_new):
            now[at[rank]] = boxes[rank]
        is_kept = np.abs(now - was).max(axis=1, initial=0) <= MOVED_PIXELS
        changed = CorrectedBoxes(players[every // stride], every % stride, was, now).take(~is_kept)
        if gone := sorted(set(changed.players.tolist()) - set(roster.ids)):
            raise TeamsheetError(f"{edited.where} changes boxes of {gone[0]}, who is no longer on the roster.")
        return Comparison(changed, is_kept.sum() / len(old_keys) if len(old_keys) else 1)

    def _players_of(self, edited: Keyframes, roster: Roster) -> list[str]:
        """A track goes by the name that the export gave its player, or else by his id or title."""
        known = {title.casefold(): id for id, title in roster.titles.items()} | {id.casefold(): id for id in roster.ids}
        known |= dict(zip(map(str.casefold, self.names.tolist()), self.players.tolist(), strict=True))
        exact = dict(zip(self.names.tolist(), self.players.tolist(), strict=True))
        for name in edited.names:
            if name.strip().casefold() not in known:
                raise TeamsheetError(
                    f"{edited.where} has a track {f'called {name!r}' if name else 'with no player'}. "
                    f"Give it one of: {', '.join(self.names)}."
                )
        return [exact.get(name) or known[name.strip().casefold()] for name in edited.names]

    def _on_every_frame(self, edited: Keyframes, match: Match) -> tuple[Ints, Ints, Floats, Bools]:
        """As `Keyframes.on_every_frame`, in the match's frames."""
        is_preprocessed = np.r_[False, ~np.isnan(match.timeline.copy_times)]
        numbers = np.r_[0, self.frames] if self.is_renumbered else is_preprocessed * np.arange(len(is_preprocessed))
        shown = edited.frames[edited.is_shown]
        if len(wrong := shown[(shown < 1) | (shown >= len(numbers)) | (numbers.take(shown, mode="clip") == 0)]):
            raise TeamsheetError(
                f"{edited.where} has a box on frame {wrong[0]}, counting from 1. There is no such frame."
            )
        rows, frames, boxes, is_held = edited.on_every_frame(
            len(self.frames) if self.is_renumbered else self.frames[-1]
        )
        boxes = clip(boxes, match.manifest.width, match.manifest.height)
        is_keyframe, frames = frames == edited.frames[rows], numbers.take(frames, mode="clip")
        kept = (is_keyframe | np.isin(frames, self.frames)) & (areas(boxes) > 0)
        return rows[kept], frames[kept], boxes[kept], is_held[kept]


def path_of(folder: Path, name: str) -> Path:
    return folder / layout.EXPORTED / f"{name}.npz"


def names_of(folder: Path, format: str) -> list[str]:
    """Of the exports in this format."""
    return sorted(path.stem for path in (folder / layout.EXPORTED).glob(f"{format}-*.npz"))
