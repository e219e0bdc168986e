"""Serving matches: Label Studio and the backend, started and stopped together."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from teamsheet.identity import Loop
from teamsheet.match import Match, Roster, TeamsheetError
from teamsheet.match.folder import locked
from teamsheet.match.progress import Progress, stage
from teamsheet.match.settings import Adjust
from teamsheet.ml_backend.backend import Listener, running_backend
from teamsheet.ml_backend.embedded import EmbeddedStudio
from teamsheet.ml_backend.home import Credentials
from teamsheet.ml_backend.served import ServedMatch
from teamsheet.ml_backend.studio import Studio
from teamsheet.workflows.naming import open_loop
from teamsheet.workflows.splitting import draw_parts


@dataclass(frozen=True, eq=False)
class Venue:
    """Where labelling will happen. Making one checks it, so that no mistake waits until after preprocessing."""

    server: Studio | EmbeddedStudio
    listener: Listener

    @classmethod
    def choose(
        cls, port: int, media_root: Path | None = None, backend_url: str | None = None, share: bool = False
    ) -> "Venue":
        existing = Studio.from_environment(media_root)
        if existing is None and (media_root or backend_url):
            raise TeamsheetError("--media-root and --backend-url are for an existing server. Set LABEL_STUDIO_URL.")
        if existing and share:
            raise TeamsheetError(f"--share is for the embedded server. Invite people at {existing.url}/organization.")
        if existing and not media_root:
            raise TeamsheetError(
                f"Give --media-root: the folder that {existing.url} has as its LOCAL_FILES_DOCUMENT_ROOT."
            )
        return cls(existing or EmbeddedStudio(port, share), Listener.open(backend_url))


@dataclass(frozen=True, eq=False)
class Serving:
    matches: list[ServedMatch]
    embedded: EmbeddedStudio | None

    @property
    def login(self) -> Credentials | None:
        return self.embedded.credentials if self.embedded else None

    def wait(self) -> NoReturn:
        """Until interrupted."""
        while True:
            time.sleep(0.5)
            if self.embedded:
                self.embedded.revive()


@contextmanager
def serve(
    folders: Sequence[Path],
    roster: Roster | None,
    venue: Venue,
    adjust: Adjust,
    progress: Progress,
) -> Iterator[Serving]:
    """`roster` replaces each match's own, and `adjust` changes its naming settings from now on."""
    with ExitStack() as stack:
        stack.enter_context(venue.listener.socket)
        loops: list[Loop] = []
        for folder in dict.fromkeys(folder.resolve() for folder in folders):
            match = Match.open(folder)
            stack.enter_context(locked(folder))
            match = match.with_naming_settings(adjust(match.manifest.settings))
            with stage(progress, "Learning the players' looks"):
                loops.append(open_loop(match, match.adopt_roster(roster)))
        embedded = None
        if isinstance(venue.server, EmbeddedStudio):
            with stage(progress, "Starting Label Studio"):
                embedded = stack.enter_context(venue.server)
            studio = embedded.studio
        else:
            studio = venue.server
        yield Serving(
            stack.enter_context(running_backend(loops, studio, venue.listener, draw_parts, progress)), embedded
        )
