"""TEAMSHEET_HOME, the folder for data that belongs to this user and machine rather than to a match folder."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

import filelock
import platformdirs
from pydantic import BaseModel, Field

from teamsheet.base.files import atomic

OWN_NAMES = ("credentials.json", "label-studio", "media", "matches", "exports", "backends")
"""The files and folders in TEAMSHEET_HOME that no command's output may overwrite."""


def home() -> Path:
    folder = Path(os.environ.get("TEAMSHEET_HOME") or platformdirs.user_data_path("teamsheet")).absolute()
    with suppress(OSError):  # commands that only read still work if it cannot be created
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
    def load(cls) -> Credentials:
        """Read the credentials. The first call creates them, in a file that only its owner can read."""
        path = home() / "credentials.json"
        with filelock.FileLock(home() / ".credentials.lock", mode=0o600):
            if not path.exists():
                with atomic(path) as scratch:
                    scratch.touch(mode=0o600)
                    scratch.write_text(cls().model_dump_json(indent=1))
        return cls.model_validate_json(path.read_bytes())


def backend_address_file(key: str) -> Path:
    """The file that holds the URL of the backend that serves the project with this key.

    It is in TEAMSHEET_HOME because the secret is sent to that URL, and a match folder may come from somebody else.
    """
    folder = home() / "backends"
    folder.mkdir(exist_ok=True)
    return folder / key
