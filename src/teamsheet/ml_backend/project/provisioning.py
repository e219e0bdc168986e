"""Creating and configuring a match's Label Studio project, and marking it when it is not being served."""

import logging
from collections.abc import Collection
from pathlib import Path

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, stage
from teamsheet.label_config import INSTRUCTIONS, labelling_config, with_not_served_banner
from teamsheet.match import Match, Roster, layout
from teamsheet.ml_backend.project.connection import connected_backends, disconnect
from teamsheet.ml_backend.project.front_pages import MARK, NOT_SERVED, TITLE_LENGTH, first_description, title_of
from teamsheet.ml_backend.project.label_store import LabelStore
from teamsheet.ml_backend.project.media import Media
from teamsheet.ml_backend.project.reconcile import Reconciler
from teamsheet.ml_backend.project.record import ProjectRecord
from teamsheet.ml_backend.project.studio import Studio, StudioError
from teamsheet.ml_backend.project.tasks import Project, ProjectSummary

_TASKS_DELETED_AT_ONCE = 25_000
"""Just under SQLite's limit of 32,766 values in a statement, since one large deletion is far quicker than many."""

log = logging.getLogger(__name__)


def open_project(studio: Studio, store: LabelStore, backend_url: str, progress: Progress) -> Project:
    """Find the match folder's project, or create one.

    Its tasks are deleted if they show tracklets that preprocessing has replaced, or if their media links were made for
    another sub-path of the server.
    """
    state = store.state
    project = Project.find(studio, state.record)
    if project and set(connected_backends(studio, project.id)) - {backend_url}:
        log.warning("Another copy of %s is being served, so this one gets a project of its own.", state.match.folder)
        state.part()
        project = None
    if project:
        project.read_tasks(state.match)
    is_current = (state.record.match, state.record.prefix) == (state.match.manifest.id, studio.prefix)
    if project and not is_current and not _drop_former_tasks(project, store, progress):
        mark_not_served(studio, project.id)
        project = None
    if project is None:
        state.record.forget_project()
    state.record.match, state.record.prefix = state.match.manifest.id, studio.prefix
    state.save_record()
    (state.match.folder / layout.FORMER_TASKS).unlink(missing_ok=True)
    return project or _create(studio, state.record, state.match)


def configure(project: Project, match: Match, roster: Roster) -> None:
    try:
        with project.studio.talking() as client:
            client.projects.update(
                project.id,
                title=(client.projects.get(project.id).title or title_of(match.name)).removeprefix(NOT_SERVED),
                label_config=labelling_config(roster, project.media_address),
                expert_instruction=INSTRUCTIONS,
                sampling="Uncertainty sampling",
                skip_queue="IGNORE_SKIPPED",
                enable_empty_annotation=True,  # so that the config refuses one, with a message
                show_collab_predictions=True,
            )
    except StudioError as error:
        if error.status != 400:
            raise
        raise TeamsheetError(f"The roster lacks somebody who has a label or a draft. Put them back. {error}") from error


def summary_if_intact(project: Project, record: ProjectRecord) -> ProjectSummary | None:
    """The project's summary, or None if the project has to be set up again.

    That is so if it or one of its tasks has been deleted, or if it is marked as not served.
    """
    expected = len(project.tracklets)
    try:
        summary = project.summary()
    except StudioError as error:
        if error.status != 404:
            raise
        return None
    is_whole = record.mark in summary.description and summary.tasks >= expected
    return summary if is_whole and not summary.title.startswith(NOT_SERVED) else None


def publish_media(project: Project, match: Match) -> Media:
    """Put the pictures under the document root, and check that Label Studio serves them."""
    media = Media(project.studio.document_root() / project.media)
    media.publish(match)
    serve_folder(project.studio, project.id, media.folder / layout.strip_name(match.tracklets.ids[0]))
    return media


def serve_folder(studio: Studio, project: int, sample: Path) -> None:
    """Add the sample file's folder to the project's local storage, and check that Label Studio serves the file."""
    folder = sample.parent
    try:
        with studio.talking() as client:
            if not any(s.path == str(folder) for s in client.import_storage.local.list(project=project)):
                client.import_storage.local.create(project=project, path=str(folder), title="Task media")
        studio.get("data/local-files/", d=f"{folder.name}/{sample.name}")
    except StudioError as error:
        if error.status is None:
            raise
        raise TeamsheetError(
            f"Label Studio cannot serve the pictures in {folder}. Start it with "
            f"LOCAL_FILES_SERVING_ENABLED=true and LOCAL_FILES_DOCUMENT_ROOT={studio.media_root}, "
            f"and let it see that folder at that path. {error}"
        ) from error


def mark_not_served(studio: Studio, project: int) -> None:
    """Turn off the project's webhook, and say in its title and on its labelling screen that it is not served.

    The project still takes labels.
    """
    disconnect(studio, project)
    stored = studio.get(f"api/projects/{project}/").json()
    title = NOT_SERVED + stored["title"].removeprefix(NOT_SERVED)
    with studio.talking() as client:
        client.projects.update(
            project, title=title[:TITLE_LENGTH], label_config=with_not_served_banner(stored["label_config"])
        )


def mark_abandoned_projects(studio: Studio, served: Collection[int | None]) -> None:
    """Mark as not served each teamsheet project whose backend was killed before it could do so itself."""
    for project in studio.projects():
        looks_served = MARK in (project["description"] or "") and not project["title"].startswith(NOT_SERVED)
        if looks_served and project["id"] not in served and not connected_backends(studio, project["id"]):
            mark_not_served(studio, project["id"])


def _create(studio: Studio, record: ProjectRecord, match: Match) -> Project:
    with studio.talking() as client:
        made = client.projects.create(title=title_of(match.name), description=first_description(record))
    assert made.id is not None
    return Project(studio, record.media, made.id)


def _drop_former_tasks(project: Project, store: LabelStore, progress: Progress) -> bool:
    """Fetch the last labels from the project's outdated tasks, and then delete those tasks.

    Returns False, and deletes nothing, if some of their annotations cannot be turned into labels.
    """
    with stage(progress, "Replacing the earlier tasks"):
        Reconciler(project, store).fetch()
        if unused := store.state.record.unused:
            log.warning(
                "Project %d has %d answers on tracklets that %s never had. It is left as it is, and a new one is made.",
                project.id,
                len(unused),
                store.state.match.folder,
            )
            return False
        store.forget([id for id, seen in store.seen.items() if seen.tracklet is not None])
        store.save()
        tasks = list(project.tracklets)
        for start in range(0, len(tasks), _TASKS_DELETED_AT_ONCE):
            project.act("delete_tasks", tasks[start : start + _TASKS_DELETED_AT_ONCE])
        project.tracklets = {}
    return True
