"""The match folder's record of its Label Studio project."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import new_token, write_text
from teamsheet.match import Match, Roster, layout
from teamsheet.match.storage.manifest import Token
from teamsheet.match.storage.migration import read_stored
from teamsheet.match.work.labels import Anchor, LabelKey

_TASKS = TypeAdapter(dict[int, int])


class Seen(BaseModel, frozen=True):
    """An annotation as it was last seen, and the label that it stands for."""

    label: LabelKey | None
    """None if it is on somebody else's task, or names somebody who is not on the roster."""
    tracklet: int | None
    answer: str
    version: float
    """Its `updated_at`, in seconds since 1970."""
    editor: int | None = None
    """The user who changed it, while Label Studio still shows it under another's name."""


class Change(NamedTuple):
    """The task that changed last, and when."""

    task: int
    time: datetime


class ProjectRecord(BaseModel):
    revision: int = 0
    """Counts the writes, to tell which of two copies is the newer."""
    match: Token
    """The id of the tracklets that the project's tasks show."""
    key: Token = Field(default_factory=new_token)
    """Names what TEAMSHEET_HOME and the document root hold for this folder. A served copy gets its own."""
    mark: Token = Field(default_factory=new_token)
    """In the project's description, and saved before the project is made."""
    folder: Path | None = None
    """Where the match folder was when it last used the project."""
    url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    project: int | None = None
    embedded: bool = True
    prefix: str = ""
    """The server's sub-path, as the tasks' links have it."""
    in_step: bool = True
    """The folder had every annotation when the backend last stopped."""
    roster: Roster | None = None
    """Whom the ids in the project's annotations mean."""
    fetched_to: Change | None = None
    annotations: dict[int, Seen] = {}

    @classmethod
    def read(cls, folder: Path) -> "ProjectRecord | None":
        stored = read_stored(folder, layout.LINK)
        try:
            return None if stored is None else cls.model_validate_json(stored)
        except ValidationError as error:
            raise TeamsheetError(f"{folder / layout.LINK} is damaged. Delete it: it holds no labels.") from error

    def forget_project(self) -> None:
        """A new project gets a new mark. The old one may still exist, on a machine that the folder goes back to."""
        if self.url is not None:
            self.mark, self.url, self.project = new_token(), None, None
        self.fetched_to = None
        self.annotations.clear()

    @property
    def unused(self) -> list[Seen]:
        """The annotations on this match's tasks that could not be made labels."""
        return [seen for seen in self.annotations.values() if seen.label is None and seen.tracklet is not None]

    @property
    def media(self) -> str:
        return f"teamsheet-{self.key}"

    def task_urls(self, match: Match) -> dict[int, str]:
        """By tracklet."""
        tracklets = read_tasks(match) if self.url and self.project and self.match == match.manifest.id else {}
        return {t: f"{self.url}/projects/{self.project}/data?task={task}" for task, t in tracklets.items()}


class FormerTasks(BaseModel, frozen=True):
    """Whom the project's tasks show, once preprocessing again has replaced their tracklets."""

    match: str
    anchors: dict[int, tuple[Anchor, ...]]
    """By tracklet."""

    @classmethod
    def of(cls, match: Match) -> "FormerTasks":
        shown = {*match.tracklets.ids.tolist(), *(t for t in read_tasks(match).values() if t in match.splitter)}
        return cls(match=match.manifest.id, anchors={tracklet: match.anchors(tracklet) for tracklet in shown})

    @classmethod
    def read(cls, folder: Path, record: ProjectRecord) -> "FormerTasks":
        """With no anchors if this folder never had those tracklets."""
        path = folder / layout.FORMER_TASKS
        stored = cls.model_validate_json(path.read_bytes()) if path.exists() else None
        return stored if stored and stored.match == record.match else cls(match=record.match, anchors={})

    def write(self, folder: Path) -> None:
        write_text(folder / layout.FORMER_TASKS, self.model_dump_json())


class Serving(BaseModel, frozen=True):
    """In the folder from when a backend has set the project up until it stops."""

    backlog: int
    """Tasks whose stored prediction is out of date."""

    @classmethod
    def read(cls, folder: Path) -> "Serving | None":
        try:
            return cls.model_validate_json((folder / layout.SERVING).read_bytes())
        except FileNotFoundError:
            return None

    def write(self, folder: Path) -> None:
        write_text(folder / layout.SERVING, self.model_dump_json())


def write_tasks(match: Match, tracklets: Mapping[int, int]) -> None:
    """Record each task's tracklet, so that links to tasks can be made while Label Studio is stopped."""
    write_text(match.folder / layout.TASKS, _TASKS.dump_json(dict(tracklets)).decode())


def read_tasks(match: Match) -> dict[int, int]:
    path = match.folder / layout.TASKS
    return _TASKS.validate_json(path.read_bytes()) if path.exists() else {}
