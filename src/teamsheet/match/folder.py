"""The match folder. docs/formats.md describes each file."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Final

import filelock
import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from teamsheet.match.arrays import Floats, Ints, spread
from teamsheet.match.ball import Ball
from teamsheet.match.errors import TeamsheetError
from teamsheet.match.files import write_text
from teamsheet.match.labels import Anchor, Label, digest
from teamsheet.match.naming import Naming
from teamsheet.match.roster import Roster
from teamsheet.match.settings import NamingSettings, Settings
from teamsheet.match.splits import Reordered, Splitter
from teamsheet.match.timeline import Timeline
from teamsheet.match.tracklets import Crops, Tracklets

FORMAT_VERSION: Final = 1
MANIFEST: Final = "match.json"
TIMELINE: Final = "timeline.npz"
TRACKLETS: Final = "tracklets.npz"
CROPS: Final = "crops.npz"
FEATURES: Final = "features.npy"
ROSTER: Final = "roster.json"
LABELS: Final = "labels.json"
NAMING: Final = "naming.npz"
MEDIA: Final = "media"
VIDEO: Final = "video.mp4"
CACHE: Final = "cache"
MASKS: Final = "masks.npy"
BALL: Final = "ball.npz"
DETECTOR: Final = "detector"
CHUNKS: Final = "chunks"
UNPLACED: Final = "unplaced-labels.json"
LINK: Final = "label-studio.json"
TASKS: Final = "tasks.json"
OWN_NAMES: Final = {
    Path(name).stem
    for name in (
        MANIFEST,
        TIMELINE,
        TRACKLETS,
        CROPS,
        FEATURES,
        ROSTER,
        LABELS,
        NAMING,
        MASKS,
        BALL,
        UNPLACED,
        LINK,
        TASKS,
    )
}

_LABELS = TypeAdapter(list[Label])
_ROSTER = TypeAdapter(Roster)


class Manifest(BaseModel, frozen=True):
    """What a match folder was made from."""

    format: int = FORMAT_VERSION
    id: str = Field(pattern="^[0-9a-f]{12}$")
    """New for each set of tracklets. It names the match's media and marks its Label Studio project."""
    name: str
    videos: list[str]
    """A fingerprint of each source video."""
    video_paths: list[str] = []
    """Where they were last seen, from the match folder."""
    detections: str | None
    """A fingerprint of the file that stood in for the detector."""
    width: int
    height: int
    fps: float
    frames: int
    settings: Settings
    first_tracklet: int = 1
    complete: bool = False
    looks: int = 0
    """How many frames were searched for people."""
    teacher_looks: int = 0
    """On how many frames the large detector ran, teaching included."""

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        if not path.is_file():
            raise TeamsheetError(f"{folder} is not a match folder. Make one with `teamsheet preprocess`.")
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT_VERSION:
                raise TeamsheetError(f"{folder} was made by a newer teamsheet. Upgrade to open it.")
            return cls.model_validate(stored)
        except (ValueError, KeyError, TypeError) as error:
            raise TeamsheetError(f"{path} is damaged. Restore it from a copy.") from error

    def write(self, folder: Path) -> None:
        write_text(folder / MANIFEST, self.model_dump_json(indent=1))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only command that changes this match folder."""
    try:
        held = filelock.FileLock(folder / ".lock").acquire(timeout=0.3)  # `is_locked` takes it briefly
    except filelock.Timeout:
        raise FolderBusyError(f"Another teamsheet command is working on {folder}. Stop it first.") from None
    with held:
        yield


def is_locked(folder: Path) -> bool:
    try:
        with filelock.FileLock(folder / ".lock").acquire(blocking=False):
            return False
    except filelock.Timeout:
        return True


class FolderBusyError(TeamsheetError):
    """Another command holds the match folder's lock."""


@dataclass(frozen=True, eq=False)
class Match:
    """A preprocessed match. Its arrays are read on first use."""

    folder: Path
    manifest: Manifest
    parts: frozenset[int] = frozenset()
    """The parts of split tracklets that `tracklets` has beside the whole ones."""

    @classmethod
    def open(cls, folder: str | Path) -> "Match":
        manifest = Manifest.read(Path(folder))
        if not manifest.complete:
            raise TeamsheetError(f"Preprocessing of {folder} is unfinished. Run the same command to resume.")
        return cls(Path(folder), manifest)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.load(self.folder / TIMELINE)

    @cached_property
    def tracklets(self) -> Tracklets:
        return Tracklets.load(self.folder / TRACKLETS)

    @cached_property
    def crops(self) -> Crops:
        return Crops.load(self.folder / CROPS)

    @cached_property
    def features(self) -> Floats | Reordered:
        """One row a crop, mapped from disk."""
        features: Floats = np.load(self.folder / FEATURES, mmap_mode="r", allow_pickle=False)
        return features

    @cached_property
    def masks(self) -> Ints | Reordered | None:
        """One packed mask a box, mapped from disk, if masks were asked for."""
        return np.load(self.folder / MASKS, mmap_mode="r", allow_pickle=False) if self.manifest.settings.masks else None

    @cached_property
    def ball(self) -> Ball | None:
        return Ball.load(self.folder / BALL) if self.manifest.settings.ball else None

    @cached_property
    def splitter(self) -> Splitter:
        return Splitter(self.tracklets, self.crops, np.asarray(self.features))

    @cached_property
    def split(self) -> list[int]:
        """The tracklets that `parts` replace."""
        return sorted({self.splitter.ancestors(part)[0] for part in self.parts})

    def with_parts(self, tracklets: Iterable[int]) -> "Match":
        """The match as it is with those of these tracklets that are parts, and no other part."""
        last_whole = self.manifest.first_tracklet + len(self.tracklets) - len(self.parts) - 1
        parts = frozenset(int(tracklet) for tracklet in tracklets if tracklet > last_whole)
        if parts == self.parts:
            return self
        split = Match(self.folder, self.manifest, parts)
        seen, crops, box_rows, crop_rows = self.splitter.with_parts(parts)
        masks = split.masks
        vars(split).update(  # as if they had been read
            tracklets=seen,
            crops=crops,
            features=Reordered(self.splitter.features, crop_rows),
            masks=Reordered(masks, box_rows) if isinstance(masks, np.ndarray) else None,
            splitter=self.splitter,
            timeline=self.timeline,
        )
        return split

    def boxes(self, tracklet: int) -> Floats:
        """Rows of frame, left, top, width, height. It may be a part of a split tracklet."""
        return self.splitter.boxes(tracklet)

    def anchors(self, tracklet: int) -> tuple[Anchor, ...]:
        boxes = self.boxes(tracklet)
        rows = boxes[np.unique(spread(len(boxes), 5))].round(1).tolist()
        return tuple((int(frame), left, top, width, height) for frame, left, top, width, height in rows)

    def with_naming_settings(self, settings: Settings) -> "Match":
        """Store these naming settings. Those that the tracklets were made with stay as they are."""
        naming = {key: getattr(settings, key) for key in NamingSettings.model_fields}
        changed = self.manifest.model_copy(update={"settings": self.manifest.settings.changed(None, naming)})
        if changed != self.manifest:
            (self.folder / NAMING).unlink(missing_ok=True)
            changed.write(self.folder)
        return Match(self.folder, changed)

    def read_labels(self) -> list[Label]:
        return read_labels(self.folder / LABELS)

    def write_labels(self, labels: Iterable[Label]) -> None:
        write_labels(self.folder / LABELS, labels)

    def read_roster(self) -> Roster | None:
        path = self.folder / ROSTER
        return _ROSTER.validate_json(path.read_bytes()) if path.exists() else None

    def adopt_roster(self, roster: Roster | None) -> Roster:
        """Make `roster` the match's own, keeping known players' ids. None keeps the one that it has."""
        stored = self.read_roster()
        if roster is None:
            if stored is None:
                raise TeamsheetError(f"{self.folder} has no roster yet. Give --roster FILE or --players N.")
            return stored
        if stored is not None:
            roster = roster.succeeding(stored, labelled={label.answer for label in self.read_labels()})
        write_text(self.folder / ROSTER, _ROSTER.dump_json(roster, indent=1).decode())
        return roster

    def read_naming(self) -> Naming | None:
        """The stored naming, unless the labels or the roster have changed since."""
        roster, path = self.read_roster(), self.folder / NAMING
        if roster is None or not path.exists():
            return None
        naming = Naming.load(path)
        return naming if naming.summary.digest == digest(self.read_labels(), roster) else None

    def stored_digest(self) -> str | None:
        """Of the labels and roster that the stored naming is for."""
        return Naming.load(self.folder / NAMING).summary.digest if (self.folder / NAMING).exists() else None

    def write_naming(self, naming: Naming) -> None:
        naming.save(self.folder / NAMING)


def write_labels(path: Path, labels: Iterable[Label]) -> None:
    write_text(path, _LABELS.dump_json(list(labels)).decode())


def read_labels(path: Path) -> list[Label]:
    try:
        return _LABELS.validate_json(path.read_bytes()) if path.exists() else []
    except ValidationError as error:
        raise TeamsheetError(
            f"{path} is damaged. Move it away, and `teamsheet sync` fetches the labels from Label Studio."
        ) from error


def strip_name(tracklet: int) -> str:
    """The file in the media folder with the tracklet's crops side by side."""
    return f"{tracklet}.jpg"


def scene_name(tracklet: int) -> str:
    """The file in the media folder with a whole frame, and the tracklet's person marked."""
    return f"{tracklet}-scene.jpg"
