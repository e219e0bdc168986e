"""The match folder's record of its Label Studio project."""

import secrets
from collections.abc import Mapping

from pydantic import BaseModel, Field, TypeAdapter

from teamsheet.match import Match
from teamsheet.match.files import write_text
from teamsheet.match.folder import LINK, TASKS

_TASKS = TypeAdapter(dict[int, int])


def _token() -> str:
    return secrets.token_hex(6)


class Link(BaseModel):
    match: str
    """The id of the tracklets that the project's tasks show."""
    key: str = Field(default_factory=_token, pattern="^[0-9a-f]{12}$")
    """Names the match's media folder, and the file with its backend's address."""
    mark: str = Field(default_factory=_token, pattern="^[0-9a-f]{12}$")
    """In the project's description, and saved before the project is made."""
    url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    project: int | None = None
    embedded: bool = True
    ready: bool = False
    """A running backend has finished setting the project up."""
    in_step: bool = True
    """The folder had every annotation when the backend last stopped."""
    backlog: int = 0
    """Tasks whose stored prediction is out of date."""

    @classmethod
    def read(cls, match: Match) -> "Link":
        path = match.folder / LINK
        link = cls.model_validate_json(path.read_bytes()) if path.exists() else None
        return link if link and link.match == match.manifest.id else cls(match=match.manifest.id)

    def write(self, match: Match) -> None:
        write_text(match.folder / LINK, self.model_dump_json(indent=1))

    def forget_project(self) -> None:
        """A new project gets a new mark. The labels' annotation ids then mean nothing to the old one, which may
        still exist on another machine that the folder later goes back to."""
        if self.url is not None:
            self.mark, self.url, self.project = _token(), None, None

    @property
    def media(self) -> str:
        return f"teamsheet-{self.key}"


def write_tasks(match: Match, tracklets: Mapping[int, int]) -> None:
    """Record each task's tracklet, so that links to tasks can be made while Label Studio is stopped."""
    write_text(match.folder / TASKS, _TASKS.dump_json(dict(tracklets)).decode())


def read_tasks(match: Match) -> dict[int, int]:
    path = match.folder / TASKS
    return _TASKS.validate_json(path.read_bytes()) if path.exists() else {}


def task_urls(match: Match) -> dict[int, str]:
    """By tracklet."""
    link = Link.read(match)
    tracklets = read_tasks(match) if link.url and link.project else {}
    return {tracklet: f"{link.url}/projects/{link.project}/data?task={task}" for task, tracklet in tracklets.items()}
