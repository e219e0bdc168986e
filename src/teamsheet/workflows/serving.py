"""Serving matches: Label Studio and the backend, started and stopped together."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NoReturn, Self

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, stage
from teamsheet.match import Match
from teamsheet.match.plugins import NO_PLUGINS, Plugins
from teamsheet.match.settings import Adjust
from teamsheet.match.storage.locking import locked
from teamsheet.ml_backend.embedded.process import EmbeddedStudio
from teamsheet.ml_backend.home import Credentials
from teamsheet.ml_backend.project.match_state import MatchState
from teamsheet.ml_backend.project.reconcile import Reconciler
from teamsheet.ml_backend.project.studio import Studio, is_address
from teamsheet.ml_backend.server.backend import Listener, running_backend
from teamsheet.ml_backend.server.rehearsal import rehearse
from teamsheet.ml_backend.server.served_match import ServedMatch, ToServe
from teamsheet.video.playback import Playback
from teamsheet.workflows.crops import with_embeddings
from teamsheet.workflows.naming import open_loop
from teamsheet.workflows.rosters import GivenRoster, RosterPlan, plan_rosters
from teamsheet.workflows.splitting import draw_parts

log = logging.getLogger(__name__)


@dataclass(eq=False)
class ServerTarget:
    """The Label Studio to serve on, existing or embedded, and the backend's socket.

    Both are checked when it is created, so that a mistake is reported before preprocessing rather than after it.
    """

    server: Studio | EmbeddedStudio
    listener: Listener
    public_url: str | None = None
    _running: ExitStack = field(default_factory=ExitStack)
    _started: Studio | None = None

    def __enter__(self) -> Self:
        self._running.enter_context(self.listener.socket)
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    @property
    def embedded(self) -> EmbeddedStudio | None:
        return self.server if isinstance(self.server, EmbeddedStudio) else None

    def studio(self, progress: Progress) -> Studio:
        """The connection. The embedded server starts at the first call, and runs until the `with` block ends."""
        if isinstance(self.server, Studio):
            return replace(self.server, public_url=self.public_url)
        if self._started is None:
            with stage(progress, "Starting Label Studio"):
                self._started = self._running.enter_context(self.server).studio
        return replace(self._started, public_url=self.public_url or next(iter(self.server.shared_urls()), None))

    def rehearse(self, progress: Progress) -> None:
        """Start the embedded server or check the existing one, so that a failure comes before any long work."""
        if not (studio := self.studio(progress)).embedded:
            with stage(progress, "Checking Label Studio"):
                rehearse(studio, self.listener)

    @classmethod
    def choose(
        cls,
        port: int,
        media_root: Path | None = None,
        backend_url: str | None = None,
        share: bool = False,
        public_url: str | None = None,
    ) -> ServerTarget:
        if public_url is not None and not is_address(public_url := public_url.strip().rstrip("/")):
            raise TeamsheetError("--public-url should look like http://192.168.1.20:8080, with no login in it.")
        existing = Studio.from_environment(media_root)
        if existing is None and (media_root or backend_url):
            raise TeamsheetError("--media-root and --backend-url are for an existing server. Set LABEL_STUDIO_URL.")
        if existing and share:
            raise TeamsheetError(f"--share is for the embedded server. Invite people at {existing.url}/organization.")
        if existing:
            existing.document_root()  # raises if it was not given
        return cls(existing or EmbeddedStudio(port, share), Listener.open(backend_url), public_url)


@dataclass(frozen=True, eq=False)
class Serving:
    matches: list[ServedMatch]
    embedded: EmbeddedStudio | None

    @property
    def login(self) -> Credentials | None:
        return self.embedded.credentials if self.embedded else None

    @property
    def invitations(self) -> list[str]:
        return self.embedded.invitations(self.matches[0].record.public_url) if self.embedded else []

    def wait(self) -> NoReturn:
        """Block until interrupted."""
        while True:
            self.tend()

    def tend(self) -> None:
        """Wait a moment, and start the embedded server again if it has died."""
        time.sleep(0.5)
        if self.embedded:
            self.embedded.revive()


@dataclass(frozen=True)
class Method:
    """How the matches are to be named."""

    adjust: Adjust = lambda settings: settings
    """Changes their naming settings. The change is stored."""
    plugins: Plugins = NO_PLUGINS


@contextmanager
def serve(
    folders: Sequence[Path],
    rosters: Sequence[GivenRoster],
    target: ServerTarget,
    method: Method,
    progress: Progress,
    say: Callable[[str], None],
) -> Iterator[Serving]:
    """Serve these matches until the block ends.

    `say` is called with a message for each changed roster, and for each copy of a match that gets a project of its own.
    """
    with ExitStack() as stack:
        matches = [Match.open(folder) for folder in dict.fromkeys(folder.resolve() for folder in folders)]
        for match in matches:
            stack.enter_context(locked(match.folder))
            if not match.manifest.complete:
                log.warning("%s: %s `teamsheet run` serves it and goes on.", match.folder, match.coverage)
        yield stack.enter_context(serve_locked(matches, rosters, target, method, progress, say))


@contextmanager
def serve_locked(
    matches: Sequence[Match],
    rosters: Sequence[GivenRoster],
    target: ServerTarget,
    method: Method,
    progress: Progress,
    say: Callable[[str], None],
) -> Iterator[Serving]:
    """The same for a caller that holds their locks."""
    for plan in plan_rosters(list(map(MatchState.read, matches)), rosters):
        plan.roster()  # raises for a wrong roster, before the server is started

    studio = target.studio(progress)
    states = []
    for match in matches:  # one by one, so that the second of two copies finds the project already claimed
        states.append(MatchState.read(match))
        states[-1].attach(claim=True)
    for state in states:
        if state.parted:
            say(f"{state.parted} This one gets a project of its own.")
    for line in _change_rosters(plan_rosters(states, rosters), studio):
        say(line)

    with stage(progress, "Learning the players' looks"):
        prepared = [_to_serve(state, method, progress) for state in states]
    with running_backend(prepared, studio, target.listener, progress) as served:
        yield Serving(served, target.embedded)


def _change_rosters(plans: Sequence[RosterPlan], studio: Studio) -> list[str]:
    """Apply the rosters, or none of them if one is refused. Returns the messages for the user.

    Labels given while a match was not served are fetched first, since their players must stay on the roster too.
    """
    for plan in plans:
        if plan.roster() != plan.state.work.roster:
            Reconciler.fetched(studio, plan.state)
            plan.roster()  # check again, with the fetched labels
    return [line for plan in plans for line in plan.apply()]


def _to_serve(state: MatchState, method: Method, progress: Progress) -> ToServe:
    match = Match.open(state.match.folder)
    state.match = match = match.with_naming_settings(method.adjust(match.manifest.settings))
    loop = open_loop(match, state.work, plugins=with_embeddings(method.plugins, match, progress))
    return ToServe(state, loop, partial(draw_parts, Playback.of_copy(match)))
