"""Synchronising a match folder with its Label Studio project, whether or not a backend is serving it."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

import httpx

from teamsheet.base.errors import TeamsheetError, explain
from teamsheet.base.progress import Progress, silently, stage
from teamsheet.match import Match, Naming
from teamsheet.match.storage.locking import FolderBusyError, locked
from teamsheet.match.work.history import Step
from teamsheet.match.work.undoing import undoing
from teamsheet.ml_backend.embedded.database import database_path, may_have_news
from teamsheet.ml_backend.home import Credentials, backend_address_file
from teamsheet.ml_backend.project.match_state import MatchState
from teamsheet.ml_backend.project.record import FormerTasks, ProjectRecord
from teamsheet.workflows.naming import Named

if TYPE_CHECKING:
    from teamsheet.ml_backend.project.reconcile import Reconciler

log = logging.getLogger(__name__)


def up_to_date(match: Match, progress: Progress = silently) -> MatchState:
    """Fetch any new labels from Label Studio, and return the match's state. It warns if some may be missing."""
    state = MatchState.read(match)
    if not match.manifest.complete:
        log.warning("%s", match.coverage)
    if state.parted:
        log.warning("%s Labels given there since are not in this folder.", state.parted)
    elif state.record.url is not None and (not state.record.embedded or may_have_news(state.record)):
        try:
            _fetch(match, state.record, progress)
        except (TeamsheetError, OSError) as error:
            count, why = len(state.work.labels), explain(error)
            log.warning("Using the folder's %d labels; any newer ones in Label Studio are missing. %s", count, why)
        state = MatchState.read(match)
    if state.recovered:
        with suppress(FolderBusyError, OSError), _attached(match) as state:
            pass  # attaching writes the recovered steps to the folder
    if unused := state.record.unused:
        log.warning(
            "%d answers in Label Studio are missing: their player or tracklet is not this folder's.", len(unused)
        )
    return state


def sync(match: Match, progress: Progress = silently) -> None:
    """Fetch every label into the folder, and bring every annotation and prediction up to date."""
    state = MatchState.read(match)
    if state.record.url is None:
        why = state.parted or f"{match.folder} has no Label Studio project yet."
        raise TeamsheetError(f"{why} Start with `teamsheet serve`.")
    try:
        with _attached(match) as state, _reconciling(state, progress) as reconciler:
            _push(reconciler, progress)
            _update_predictions(reconciler, progress)
    except FolderBusyError:
        with stage(progress, "Syncing"):
            ask_backend(match, state.record, "sync", predictions=True)


def undo(match: Match, number: int | None = None, progress: Progress = silently) -> None:
    """Undo the step with this number, or else the last step, in the folder and in Label Studio."""
    try:
        with _attached(match) as state, ExitStack() as stack:
            reconciler = None
            try:
                reconciler = stack.enter_context(_reconciling(state, progress)) if state.record.url else None
            except TeamsheetError as error:
                log.warning("Label Studio is put in step at the next `serve` or `sync`. %s", error)
            state.work.take(undoing(state.work.history, number))
            if reconciler:
                _push(reconciler, progress)
            _store_naming(state)
    except FolderBusyError:
        with stage(progress, "Undoing"):
            ask_backend(match, MatchState.read(match).record, "undo", step=number)


def take_step(match: Match, step: Step, progress: Progress = silently, naming: Naming | None = None) -> None:
    """Add it to the history, whether or not the match is being served. `naming` is stored if it then fits."""
    try:
        with _attached(match) as state:
            state.work.take(step)
            if not (naming and _store_if_current(state, naming)) and (step.added or step.removed or step.shots):
                _store_naming(state)
    except FolderBusyError:
        with stage(progress, "Saving"):
            ask_backend(match, MatchState.read(match).record, "step", step=step.model_dump(mode="json"))


def offer_naming(match: Match, naming: Naming) -> None:
    """Store it if it is of the folder's labels. While the match is served, the backend's own names stay."""
    with suppress(FolderBusyError), _attached(match) as state:
        _store_if_current(state, naming)


def _store_if_current(state: MatchState, naming: Naming) -> bool:
    work = state.work
    is_current = work.roster is not None and naming.summary.digest == state.match.digest(work.labels, work.roster)
    if is_current:
        state.match.write_naming(naming)
    return is_current


def _store_naming(state: MatchState) -> None:
    """So that `status` has current figures. The match is opened again, since its shots may have changed."""
    if state.work.roster:
        Named.of(Match.open(state.match.folder), state.work)


def before_preprocessing_again(match: Match) -> None:
    """Fetch the labels, and save which people the project's tasks show.

    Those tasks stay in Label Studio until the next `serve`, and answers given on them meanwhile must still count.
    """
    record = up_to_date(match).record
    if record.url is not None and record.match == match.manifest.id:
        FormerTasks.of(match).write(match.folder)


def _fetch(match: Match, record: ProjectRecord, progress: Progress) -> None:
    try:
        with _attached(match) as state, _reconciling(state, progress):
            pass  # entering `_reconciling` fetches the labels
    except FolderBusyError:
        with stage(progress, "Fetching labels"):
            ask_backend(match, record, "sync")


@contextmanager
def _attached(match: Match) -> Iterator[MatchState]:
    with locked(match.folder):
        state = MatchState.read(match)
        state.attach()
        yield state


def ask_backend(match: Match, record: ProjectRecord, route: str, **arguments: object) -> dict[str, Any]:
    try:
        reply = httpx.post(
            f"{backend_address_file(record.key).read_text()}/{route}",
            json={"project": record.project, **arguments},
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
    return dict(reply.json())


@contextmanager
def _reconciling(state: MatchState, progress: Progress) -> Iterator[Reconciler]:
    """Connect to the project of a match that no backend is serving, and fetch its labels.

    If the project is on the embedded server, that server runs until the block ends.
    """
    from teamsheet.ml_backend.embedded.process import EmbeddedStudio
    from teamsheet.ml_backend.project.box_tasks import BoxTasks
    from teamsheet.ml_backend.project.reconcile import Reconciler
    from teamsheet.ml_backend.project.studio import Studio

    record, folder = state.record, state.match.folder
    with ExitStack() as stack:
        studio = None if record.embedded else Studio.from_environment()
        if record.embedded and database_path().exists():
            with stage(progress, "Starting Label Studio"):
                studio = stack.enter_context(EmbeddedStudio(0)).studio
        if studio is None and not record.embedded:
            raise TeamsheetError(f"Set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY: the project is at {record.url}.")
        reconciler = Reconciler.fetched(studio, state) if studio else None
        if reconciler is None:
            server = "The embedded Label Studio" if studio is None or record.embedded else studio.url
            raise TeamsheetError(f"{server} has no project for {folder}. `teamsheet serve` rebuilds it.")
        BoxTasks(reconciler.project.studio, state).fetch()
        record.in_step = True
        state.save_record()
        yield reconciler


def _push(reconciler: Reconciler, progress: Progress) -> None:
    from teamsheet.ml_backend.project import provisioning
    from teamsheet.ml_backend.project.connection import connected_backends
    from teamsheet.ml_backend.project.reconcile import push_all

    project, state = reconciler.project, reconciler.store.state
    if state.record.match != state.match.manifest.id:
        return  # the tasks show replaced tracklets, and the next `serve` uploads new ones with their labels
    if connected_backends(project.studio, project.id):
        raise TeamsheetError(
            f"Another copy of {state.match.folder} is being served, so its project was left alone. "
            "`teamsheet serve` gives this one a project of its own."
        )
    push_all(reconciler.push, progress)
    if state.work.roster and state.work.roster != state.record.roster:
        provisioning.configure(project, state.match, state.work.roster)
        state.record.roster = state.work.roster
        state.save_record()
    provisioning.mark_not_served(project.studio, project.id)


def _update_predictions(reconciler: Reconciler, progress: Progress) -> None:
    from teamsheet.ml_backend.project.predictions import StoredPredictions
    from teamsheet.ml_backend.project.remarks import StoredRemarks

    state, shown = reconciler.store.state, set(reconciler.project.tracklets.values())
    named = Named.of(state.match, state.work)
    if state.record.match != state.match.manifest.id or not shown.issuperset(state.match.tracklets.ids.tolist()):
        raise TeamsheetError(
            f"{state.match.folder} has every label, but the project lacks some of its tasks. `teamsheet serve` "
            "makes them."
        )
    stored = StoredPredictions(reconciler.project)
    stored.aim_at(named.naming)
    total = len(stored.backlog())
    while backlog := stored.backlog():
        progress("Updating predictions", total - len(backlog), total)
        stored.catch_up_quickly(backlog, on_screen=())
    remarks = StoredRemarks(reconciler.project, named.match, named.roster, named.naming)
    total = len(remarks.backlog())
    while left := len(remarks.backlog()):
        progress("Updating names", total - left, total)
        remarks.catch_up()
