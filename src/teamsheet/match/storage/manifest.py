"""The manifest records the inputs and settings that a match folder was made from."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import fingerprint, write_text
from teamsheet.match import layout
from teamsheet.match.computed.ids import TrackletIds
from teamsheet.match.settings import Settings
from teamsheet.match.storage.migration import FORMAT_VERSION, read_stored

Token = Annotated[str, Field(pattern="^[0-9a-f]{12}$")]
"""A random id. Its form is checked on reading, because it is used in file names."""
Stretch = tuple[int, int]
"""The first frame of a run of chunks, and the last, which it shares with any chunk that follows."""


class InputFile(BaseModel, frozen=True):
    """A file that the user gave. It is recognised by its path if it was edited, and by its contents if it was moved."""

    path: str
    """Relative to the match folder."""
    fingerprint: str

    @classmethod
    def of(cls, path: Path, folder: Path) -> InputFile:
        return cls(path=path_from(folder, path), fingerprint=fingerprint(path))

    def is_same(self, other: InputFile) -> bool:
        return self.path == other.path or self.fingerprint == other.fingerprint


class Manifest(BaseModel, frozen=True):
    format: int = FORMAT_VERSION
    id: Token
    """Changes whenever preprocessing makes a new set of tracklets."""
    origin: Token
    """The folder's first `id`. Preprocessing again does not change it, and all copies of the folder share it."""
    name: str
    videos: list[str]
    """A fingerprint of each source video."""
    video_paths: list[str] = []
    """The last known path of each source video, relative to the match folder."""
    detections: str | None
    """A fingerprint of the box file, if one was given in place of a detector."""
    detections_path: str | None = None
    roster_file: InputFile | None = None
    width: int
    height: int
    fps: float
    frames: int
    settings: Settings
    tracklet_ids: TrackletIds
    complete: bool = False
    early: list[list[Stretch]] = []
    """The stretches that each early edition added. An early edition is the part of the match that could be labelled
    while preprocessing went on."""
    detection_frames: int = 0
    """How many frames were searched for people."""
    teacher_frames: int = 0
    """How many frames the large detector searched, including those that it labelled for training the student."""

    @property
    def has_tracklets(self) -> bool:
        return self.complete or bool(self.early)

    @property
    def edition(self) -> str:
        """Changes whenever the match grows, too."""
        return self.id if self.complete else f"{self.id}-{len(self.early)}"

    @property
    def seams(self) -> list[int]:
        """No tracklet is joined across these frames, so that one which could be labelled never changes."""
        return [frame for added in self.early for stretch in added for frame in stretch]

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        stored = read_stored(folder, layout.MANIFEST)
        if stored is None:
            raise TeamsheetError(f"{folder} is not a match folder. Make one with `teamsheet preprocess`.")
        try:
            return cls.model_validate_json(stored)
        except (ValidationError, TeamsheetError) as error:
            raise TeamsheetError(f"{folder / layout.MANIFEST} is damaged. Restore it from a copy.") from error

    def write(self, folder: Path) -> None:
        write_text(folder / layout.MANIFEST, self.model_dump_json(indent=1))


def path_from(folder: Path, path: Path) -> str:
    """Return a file's path relative to a match folder, which stays valid when the two are moved together.

    On Windows there is no relative path from one drive to another, so the absolute path is returned instead.
    """
    start, end = folder.resolve(), path.resolve()
    return Path(os.path.relpath(end, start) if start.drive == end.drive else end).as_posix()
