"""TEAMSHEET_HOME: what belongs to this user on this machine, and never goes into a match folder."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

import filelock
import platformdirs
from pydantic import BaseModel, Field

from teamsheet.base.files import atomic

OWN_NAMES = ("credentials.json", "label-studio", "media", "matches", "exports", "backends")
"""What teamsheet keeps there."""


def home() -> Path:
    folder = Path(os.environ.get("TEAMSHEET_HOME") or platformdirs.user_data_path("teamsheet")).absolute()
    with suppress(OSError):  # commands that only read do without it
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


class Credentials(BaseModel, frozen=True):
    """The embedded server's login and token, and the backend's secret."""

    email: str = "teamsheet@localhost.localdomain"
    password: str = Field(default_factory=lambda: secrets.token_hex(10), repr=False)
    token: str = Field(
        default_factory=lambda: os.environ.get("LABEL_STUDIO_USER_TOKEN") or secrets.token_hex(20), repr=False
    )
    secret: str = Field(default_factory=lambda: secrets.token_hex(20), repr=False)

    @classmethod
    def load(cls) -> "Credentials":
        """Made at first use, in a file that only its owner can read."""
        path = home() / "credentials.json"
        with filelock.FileLock(home() / ".credentials.lock", mode=0o600):
            if not path.exists():
                with atomic(path) as scratch:
                    scratch.touch(mode=0o600)
                    scratch.write_text(cls().model_dump_json(indent=1))
        return cls.model_validate_json(path.read_bytes())


def backend_address_file(key: str) -> Path:
    """Holds the URL of the backend that serves this project. A match folder is not trusted to say."""
    folder = home() / "backends"
    folder.mkdir(exist_ok=True)
    return folder / key
