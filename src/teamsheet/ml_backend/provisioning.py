"""Making a match's project and its settings, and showing whether it is being served."""

import logging
from collections.abc import Collection
from pathlib import Path
from typing import Any

from teamsheet.label_config import INSTRUCTIONS, labelling_config, saved_views, with_not_served_banner
from teamsheet.match import Match, Roster, TeamsheetError, layout
from teamsheet.match.progress import Progress, stage
from teamsheet.ml_backend.connection import connected_backends, disconnect
from teamsheet.ml_backend.ledger import Ledger
from teamsheet.ml_backend.link import Link
from teamsheet.ml_backend.media import Media
from teamsheet.ml_backend.project import Project, Pulse
from teamsheet.ml_backend.reconcile import Reconciler
from teamsheet.ml_backend.studio import Studio, StudioError

NOT_SERVED = "[Not served] "
_MARK = "Keep this mark:"
_TITLE_LENGTH = 50
"""Label Studio's limit."""
_TASKS_DELETED_AT_ONCE = 25_000
"""Under SQLite's limit of 32,766 values in a statement. Deleting all of a project's tasks at once is far quicker."""

log = logging.getLogger(__name__)


def open_project(studio: Studio, ledger: Ledger, backend_url: str, progress: Progress) -> Project:
    """The folder's own project, with no tasks of earlier tracklets or with other links. It is made if there is none."""
    record = ledger.record
    project = Project.find(studio, record.link)
    if project and set(connected_backends(studio, project.id)) - {backend_url}:
        log.warning("Another copy of %s is being served, so this one gets a project of its own.", record.match.folder)
        record.part()
        project = None
    if project:
        project.read_tasks(record.match)
    is_current = (record.link.match, record.link.prefix) == (record.match.manifest.id, studio.prefix)
    if project and not is_current and not _drop_former_tasks(project, ledger, progress):
        mark_not_served(studio, project.id)
        project = None
    if project is None:
        record.link.forget_project()
    record.link.match, record.link.prefix = record.match.manifest.id, studio.prefix
    record.save_link()
    (record.match.folder / layout.FORMER_TASKS).unlink(missing_ok=True)
    return project or _create(studio, record.link, record.match)


def configure(project: Project, match: Match, roster: Roster) -> None:
    try:
        with project.studio.talking() as client:
            client.projects.update(
                project.id,
                title=(client.projects.get(project.id).title or _title(match)).removeprefix(NOT_SERVED),
                label_config=labelling_config(roster, project.media_address),
                expert_instruction=INSTRUCTIONS,
                sampling="Uncertainty sampling",
                skip_queue="IGNORE_SKIPPED",
                enable_empty_annotation=False,
                show_collab_predictions=True,
            )
    except StudioError as error:
        if error.status != 400:
            raise
        raise TeamsheetError(f"The roster lacks somebody who has a label or a draft. Put them back. {error}") from error


def is_intact(project: Project, link: Link) -> Pulse | None:
    """Its pulse, unless it has to be set up again: it or a task is gone, or it is shown as not served."""
    expected = len(project.tracklets)
    try:
        pulse = project.pulse()
    except StudioError as error:
        if error.status != 404:
            raise
        return None
    is_whole = link.mark in pulse.description and pulse.tasks >= expected
    return pulse if is_whole and not pulse.title.startswith(NOT_SERVED) else None


def add_views(project: Project) -> None:
    """After the tasks, whose fields the views name."""
    with project.studio.talking() as client:
        titles = {(view.data or {}).get("title") for view in client.views.list(project=project.id)}
        views: list[Any] = [view for view in saved_views() if view["title"] not in titles]
        for view in views:
            client.views.create(project=project.id, data=view)


def publish_media(project: Project, match: Match) -> Media:
    """Put the pictures under the document root, and check that Label Studio serves them."""
    assert project.studio.media_root is not None
    media = Media(project.studio.media_root / project.media)
    media.publish(match)
    serve_folder(project.studio, project.id, media.folder / layout.strip_name(match.tracklets.ids[0]))
    return media


def serve_folder(studio: Studio, project: int, sample: Path) -> None:
    """Let the project serve this file's folder, and check that it does."""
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
    """Say so in its title and on its labelling screen. It still takes labels."""
    disconnect(studio, project)
    stored = studio.get(f"api/projects/{project}/").json()
    title = NOT_SERVED + stored["title"].removeprefix(NOT_SERVED)
    with studio.talking() as client:
        client.projects.update(
            project, title=title[:_TITLE_LENGTH], label_config=with_not_served_banner(stored["label_config"])
        )


def mark_abandoned_projects(studio: Studio, served: Collection[int | None]) -> None:
    """Those of ours whose backend was killed, and so could not mark them itself."""
    for project in studio.projects():
        looks_served = _MARK in (project["description"] or "") and not project["title"].startswith(NOT_SERVED)
        if looks_served and project["id"] not in served and not connected_backends(studio, project["id"]):
            mark_not_served(studio, project["id"])


def _create(studio: Studio, link: Link, match: Match) -> Project:
    description = f'Click "Label All Tasks" to name the players. {_MARK} {link.mark}'
    with studio.talking() as client:
        made = client.projects.create(title=_title(match), description=description)
    assert made.id is not None
    return Project(studio, link.media, made.id)


def _title(match: Match) -> str:
    """After the folder, so that a copy's differs. It leaves room for the prefix."""
    name = match.folder.resolve().name.removesuffix(".match").encode(errors="replace").decode()
    return f"Match {name}"[: _TITLE_LENGTH - len(NOT_SERVED)]


def _drop_former_tasks(project: Project, ledger: Ledger, progress: Progress) -> bool:
    """Take in the last labels on tracklets that preprocessing has replaced, and delete their tasks. Returns False,
    and deletes nothing, if some of those labels cannot be taken in."""
    with stage(progress, "Replacing the earlier tasks"):
        Reconciler(project, ledger).fetch()
        if unused := ledger.record.link.unused:
            log.warning(
                "Project %d has %d answers on tracklets that %s never had. It is left as it is, and a new one is made.",
                project.id,
                len(unused),
                ledger.record.match.folder,
            )
            return False
        ledger.forget([id for id, seen in ledger.seen.items() if seen.tracklet is not None])
        ledger.save()
        tasks = list(project.tracklets)
        for start in range(0, len(tasks), _TASKS_DELETED_AT_ONCE):
            project.act("delete_tasks", tasks[start : start + _TASKS_DELETED_AT_ONCE])
        project.tracklets, project.remarks = {}, {}
    return True
