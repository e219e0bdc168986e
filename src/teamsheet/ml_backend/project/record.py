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
    """None if its task is not one of teamsheet's, its tracklet is unknown, or its answer is not on the roster."""
    tracklet: int | None
    answer: str
    version: float
    """The annotation's `updated_at`, in seconds since 1970."""
    editor: int | None = None
    """The user who last edited it, for as long as Label Studio still credits it to another user."""


class Change(NamedTuple):
    """The task that changed last, and when."""

    task: int
    time: datetime


class BoxProject(BaseModel):
    """The project in which boxes are corrected."""

    id: int
    mark: Token = Field(default_factory=new_token)
    """A token in its description, since its id may have gone to another project."""
    versions: dict[int, float] = {}
    """The `updated_at` of each annotation that has been taken in, by id."""


class ProjectRecord(BaseModel):
    revision: int = 0
    """How often the record has been saved, which tells which of two copies is newer."""
    match: Token
    """The manifest id of the preprocessing run whose tracklets the project's tasks show."""
    key: Token = Field(default_factory=new_token)
    """Part of the names of this match's folders in TEAMSHEET_HOME and under Label Studio's document root.

    A copy of the match folder gets a new key when it is served.
    """
    mark: Token = Field(default_factory=new_token)
    """A token in the project's description, by which the project is found. It is saved before that is created."""
    folder: Path | None = None
    """Where the match folder was when it last used the project."""
    url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    public_url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    """The server's address from annotators' machines, if that is not `url`."""
    project: int | None = None
    title: str | None = None
    """The title that teamsheet last gave the project. None until the project has the present title and tabs."""
    embedded: bool = True
    prefix: str = ""
    """The server's sub-path that the tasks' media links were made with."""
    in_step: bool = True
    """False from when serving starts until the last annotations have been fetched, normally as the backend stops."""
    roster: Roster | None = None
    """The roster that says who the player ids in the project's annotations are."""
    fetched_to: Change | None = None
    """The latest change that has been fetched. The next fetch lists only the tasks that changed after it."""
    annotations: dict[int, Seen] = {}
    """The annotations that have been taken in, by id."""
    box_project: BoxProject | None = None

    @classmethod
    def read(cls, folder: Path) -> ProjectRecord | None:
        stored = read_stored(folder, layout.PROJECT_RECORD)
        try:
            return None if stored is None else cls.model_validate_json(stored)
        except ValidationError as error:
            raise TeamsheetError(
                f"{folder / layout.PROJECT_RECORD} is damaged. Delete it: it holds no labels."
            ) from error

    def forget_project(self) -> None:
        """Forget the project and its annotations, so that a new one can be created.

        The mark changes too, because the old project may still exist on a machine that the folder later returns to.
        """
        if self.url is not None:
            self.mark, self.url, self.project = new_token(), None, None
        self.fetched_to = self.title = None
        self.annotations.clear()

    @property
    def unused(self) -> list[Seen]:
        """The annotations on this match's tasks that could not be made labels."""
        return [seen for seen in self.annotations.values() if seen.label is None and seen.tracklet is not None]

    @property
    def media(self) -> str:
        """The name of the project's media folder under Label Studio's document root."""
        return f"teamsheet-{self.key}"

    @property
    def link(self) -> str:
        """The project's page, for people."""
        return f"{self.public_url or self.url}/projects/{self.project}/data"

    def task_urls(self, match: Match) -> dict[int, str]:
        """The URL of each tracklet's task."""
        tracklets = read_tasks(match) if self.url and self.project and self.match == match.manifest.id else {}
        return {t: f"{self.link}?task={task}" for task, t in tracklets.items()}


class FormerTasks(BaseModel, frozen=True):
    """Which people the project's tasks show, kept when preprocessing again replaces their tracklets."""

    match: str
    anchors: dict[int, tuple[Anchor, ...]]
    """A few boxes of each former tracklet, by which an answer on its task is moved to the new tracklets."""

    @classmethod
    def of(cls, match: Match) -> FormerTasks:
        shown = {*match.tracklets.ids.tolist(), *(t for t in read_tasks(match).values() if t in match.splitter)}
        return cls(match=match.manifest.id, anchors={tracklet: match.anchors(tracklet) for tracklet in shown})

    @classmethod
    def read(cls, folder: Path, record: ProjectRecord) -> FormerTasks:
        """The result has no anchors if this folder never had the tracklets that `record` names."""
        path = folder / layout.FORMER_TASKS
        stored = cls.model_validate_json(path.read_bytes()) if path.exists() else None
        return stored if stored and stored.match == record.match else cls(match=record.match, anchors={})

    def write(self, folder: Path) -> None:
        write_text(folder / layout.FORMER_TASKS, self.model_dump_json())


class Serving(BaseModel, frozen=True):
    """A status file that is in the match folder from when a backend has set up the project until the backend stops."""

    backlog: int
    """How many tasks have an out-of-date prediction or remark in Label Studio."""

    @classmethod
    def read(cls, folder: Path) -> Serving | None:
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
