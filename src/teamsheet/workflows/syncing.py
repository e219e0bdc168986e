"""Bringing a match folder and its Label Studio project into step, whatever is running."""

import logging
from contextlib import ExitStack

import httpx

from teamsheet.match import Match, TeamsheetError
from teamsheet.match.folder import FolderBusyError, locked
from teamsheet.match.progress import Progress, silently, stage
from teamsheet.ml_backend.home import Credentials, backend_address_file
from teamsheet.ml_backend.link import Link
from teamsheet.workflows.naming import current_naming

log = logging.getLogger(__name__)


def sync(match: Match, predictions: bool = True, progress: Progress = silently) -> None:
    """Fetch every label into the folder and, with `predictions`, bring every task's prediction up to date."""
    link = Link.read(match)
    if link.url is None:
        raise TeamsheetError(f"{match.folder} has no Label Studio project yet. Start with `teamsheet serve`.")
    try:
        with locked(match.folder):
            _sync_directly(match, link, predictions, progress)
    except FolderBusyError:
        with stage(progress, "Syncing"):
            _sync_through_backend(match, link, predictions)


def fetch_labels_if_any_may_be_missing(match: Match, progress: Progress = silently) -> None:
    """Before an export. If Label Studio cannot be asked, the folder's labels are used and a warning says so."""
    link = Link.read(match)
    if link.url is None or (link.embedded and link.in_step):  # the embedded server stops with its backend
        return
    try:
        sync(match, predictions=False, progress=progress)
    except (TeamsheetError, OSError) as error:
        count = len(match.read_labels())
        log.warning("Using the folder's %d labels; any newer ones in Label Studio are missing. %s", count, error)


def _sync_through_backend(match: Match, link: Link, predictions: bool) -> None:
    address = backend_address_file(link.key)
    try:
        reply = httpx.post(
            f"{address.read_text()}/sync",
            json={"project": link.project, "predictions": predictions},
            auth=("teamsheet", Credentials.load().secret),
            timeout=httpx.Timeout(None, connect=5),
            trust_env=False,
        )
    except (OSError, httpx.TransportError) as error:
        raise TeamsheetError(
            f"Another teamsheet command is working on {match.folder}, and its backend does not answer. "
            "Wait until it has started, and use the same TEAMSHEET_HOME."
        ) from error
    if not reply.is_success:
        raise TeamsheetError(reply.json()["error"])


def _sync_directly(match: Match, link: Link, predictions: bool, progress: Progress) -> None:
    from teamsheet.ml_backend.embedded import EmbeddedStudio
    from teamsheet.ml_backend.ledger import Ledger
    from teamsheet.ml_backend.predictions import StoredPredictions
    from teamsheet.ml_backend.project import Project
    from teamsheet.ml_backend.reconcile import reconcile
    from teamsheet.ml_backend.studio import Studio

    with ExitStack() as stack:
        if link.embedded:
            with stage(progress, "Starting Label Studio"):
                studio: Studio | None = stack.enter_context(EmbeddedStudio(0)).studio
        else:
            studio = Studio.from_environment()
        if studio is None:
            raise TeamsheetError(f"Set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY: the project is at {link.url}.")
        project = Project.find(studio, link)
        if project is None:
            raise TeamsheetError(f"{studio.url} has no project for {match.folder}. `teamsheet serve` rebuilds it.")
        roster = match.adopt_roster(None)
        project.read_tasks(match)
        reconcile(project, Ledger(match, roster))
        link.in_step = True
        naming = current_naming(match, roster)
        if predictions:
            stored = StoredPredictions(project)
            stored.aim_at(naming)
            total = len(stored.backlog())
            while backlog := stored.backlog():
                progress("Updating predictions", total - len(backlog), total)
                stored.catch_up(backlog, (), None)
            link.backlog = 0
        link.write(match)
