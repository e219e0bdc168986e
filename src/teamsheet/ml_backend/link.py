"""The match folder's record of its Label Studio project."""

import secrets
from typing import Final

from pydantic import BaseModel, Field

from teamsheet.match import Match
from teamsheet.match.files import write_text

LINK: Final = "label-studio.json"


class Link(BaseModel):
    match: str
    """The id of the tracklets that the project's tasks show."""
    key: str = Field(default_factory=lambda: secrets.token_hex(6), pattern="^[0-9a-f]{12}$")
    """Marks the project's description and names its media folder. It is saved before either is made."""
    url: str | None = None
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

    @property
    def mark(self) -> str:
        return f"teamsheet-{self.key}"
