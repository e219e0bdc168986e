"""Bringing a match folder and its Label Studio project into step, whatever is running."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

import httpx

from teamsheet.match import Match, TeamsheetError
from teamsheet.match.errors import explain
from teamsheet.match.locking import FolderBusyError, locked
from teamsheet.match.progress import Progress, silently, stage
from teamsheet.match.undoing import undoing
from teamsheet.ml_backend.embedded_database import database_path, may_have_news
from teamsheet.ml_backend.home import Credentials, backend_address_file
from teamsheet.ml_backend.link import FormerTasks, Link
from teamsheet.ml_backend.record import Record
from teamsheet.workflows.naming import Named

if TYPE_CHECKING:
    from teamsheet.ml_backend.reconcile import Reconciler

log = logging.getLogger(__name__)


def up_to_date(match: Match, progress: Progress = silently) -> Record:
    """The match's work with every label that Label Studio has. If some may be missing, a warning says why."""
    record = Record.read(match)
    if record.parted:
        log.warning("%s Labels given there since are not in this folder.", record.parted)
    elif record.link.url is not None and (not record.link.embedded or may_have_news(record.link)):
        try:
            _fetch(match, record.link, progress)
        except (TeamsheetError, OSError) as error:
            count, why = len(record.work.labels), explain(error)
            log.warning("Using the folder's %d labels; any newer ones in Label Studio are missing. %s", count, why)
        record = Record.read(match)
    if record.recovered:
        with suppress(FolderBusyError, OSError), _attached(match) as record:
            pass
    if unused := record.link.unused:
        log.warning(
            "%d answers in Label Studio are missing: their player or tracklet is not this folder's.", len(unused)
        )
    return record


def sync(match: Match, progress: Progress = silently) -> None:
    """Fetch every label into the folder, and bring every annotation and prediction up to date."""
    record = Record.read(match)
    if record.link.url is None:
        why = record.parted or f"{match.folder} has no Label Studio project yet."
        raise TeamsheetError(f"{why} Start with `teamsheet serve`.")
    try:
        with _attached(match) as record, _reconciling(record, progress) as reconciler:
            _push(reconciler, progress)
            _update_predictions(reconciler, progress)
    except FolderBusyError:
        with stage(progress, "Syncing"):
            _ask_backend(match, record.link, "sync", predictions=True)


def undo(match: Match, number: int | None = None, progress: Progress = silently) -> None:
    """Take back the step with this number, or the last, in the folder and in Label Studio."""
    try:
        with _attached(match) as record, ExitStack() as stack:
            reconciler = None
            try:
                reconciler = stack.enter_context(_reconciling(record, progress)) if record.link.url else None
            except TeamsheetError as error:
                log.warning("Label Studio is put in step at the next `serve` or `sync`. %s", error)
            record.work.take(undoing(record.work.history, number))
            if reconciler:
                _push(reconciler, progress)
            if record.work.roster:
                Named.of(match, record.work)
    except FolderBusyError:
        with stage(progress, "Undoing"):
            _ask_backend(match, Record.read(match).link, "undo", step=number)


def before_preprocessing_again(match: Match) -> None:
    """The project's tasks stay until the next `serve`. Keep whom they show, so that answers on them still count."""
    link = up_to_date(match).link
    if link.url is not None and link.match == match.manifest.id:
        FormerTasks.of(match).write(match.folder)


def _fetch(match: Match, link: Link, progress: Progress) -> None:
    try:
        with _attached(match) as record, _reconciling(record, progress):
            pass
    except FolderBusyError:
        with stage(progress, "Fetching labels"):
            _ask_backend(match, link, "sync")


@contextmanager
def _attached(match: Match) -> Iterator[Record]:
    with locked(match.folder):
        record = Record.read(match)
        record.attach()
        yield record


def _ask_backend(match: Match, link: Link, route: str, **arguments: object) -> None:
    try:
        reply = httpx.post(
            f"{backend_address_file(link.key).read_text()}/{route}",
            json={"project": link.project, **arguments},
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


@contextmanager
def _reconciling(record: Record, progress: Progress) -> Iterator["Reconciler"]:
    """With no backend: reach the project, starting the embedded server if that has it, and fetch its labels."""
    from teamsheet.ml_backend.embedded import EmbeddedStudio
    from teamsheet.ml_backend.reconcile import Reconciler
    from teamsheet.ml_backend.studio import Studio

    link, folder = record.link, record.match.folder
    with ExitStack() as stack:
        studio = None if link.embedded else Studio.from_environment()
        if link.embedded and database_path().exists():
            with stage(progress, "Starting Label Studio"):
                studio = stack.enter_context(EmbeddedStudio(0)).studio
        if studio is None and not link.embedded:
            raise TeamsheetError(f"Set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY: the project is at {link.url}.")
        reconciler = Reconciler.fetched(studio, record) if studio else None
        if reconciler is None:
            server = "The embedded Label Studio" if studio is None or link.embedded else studio.url
            raise TeamsheetError(f"{server} has no project for {folder}. `teamsheet serve` rebuilds it.")
        link.in_step = True
        record.save_link()
        yield reconciler


def _push(reconciler: "Reconciler", progress: Progress) -> None:
    from teamsheet.ml_backend import provisioning
    from teamsheet.ml_backend.connection import connected_backends

    project, record = reconciler.project, reconciler.ledger.record
    if record.link.match != record.match.manifest.id:
        return  # the next `serve` makes new tasks, with the labels as they then are
    if connected_backends(project.studio, project.id):
        raise TeamsheetError(
            f"Another copy of {record.match.folder} is being served, so its project was left alone. "
            "`teamsheet serve` gives this one a project of its own."
        )
    total = left = reconciler.push()
    while left:
        progress("Updating annotations", max(total - left, 0), total)
        left = reconciler.push()
    if record.work.roster and record.work.roster != record.link.roster:
        provisioning.configure(project, record.match, record.work.roster)
        record.link.roster = record.work.roster
        record.save_link()
    provisioning.mark_not_served(project.studio, project.id)


def _update_predictions(reconciler: "Reconciler", progress: Progress) -> None:
    from teamsheet.ml_backend.predictions import StoredPredictions

    record, shown = reconciler.ledger.record, set(reconciler.project.tracklets.values())
    naming = Named.of(record.match, record.work).naming
    if record.link.match != record.match.manifest.id or not shown.issuperset(record.match.tracklets.ids.tolist()):
        raise TeamsheetError(
            f"{record.match.folder} has every label, but the project lacks some of its tasks. `teamsheet serve` "
            "makes them."
        )
    stored = StoredPredictions(reconciler.project)
    stored.aim_at(naming)
    total = len(stored.backlog())
    while backlog := stored.backlog():
        progress("Updating predictions", total - len(backlog), total)
        stored.catch_up(backlog, (), None)
