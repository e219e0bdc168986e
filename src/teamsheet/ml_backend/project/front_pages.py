"""What people see of a project before any task: its title, its card and its tabs."""

import re
from typing import Any

from teamsheet.label_config import saved_views
from teamsheet.match import Match
from teamsheet.ml_backend.project.record import ProjectRecord
from teamsheet.ml_backend.project.tasks import Project

NOT_SERVED = "[Not served] "
TITLE_LENGTH = 50
"""Label Studio's limit on the length of a project's title."""
MARK = "Keep this mark:"
"""In a project's description, this comes before the token (`ProjectRecord.mark`) by which the project is found."""
_INVITATION = 'Click "Label All Tasks" to name the players.'
_NOTE = re.compile(rf"(?<={re.escape(_INVITATION)}).*?(?={MARK})")


def title_of(name: str) -> str:
    """It leaves room for `NOT_SERVED`."""
    return f"Match {name}"[: TITLE_LENGTH - len(NOT_SERVED)].rstrip()


def first_description(record: ProjectRecord) -> str:
    return f"{_INVITATION} {MARK} {record.mark}"


def entitle(project: Project, record: ProjectRecord, match: Match) -> None:
    """Name the project after the match folder, unless somebody has given it another title."""
    ours, title = record.title or title_of(match.manifest.name), title_of(match.name)
    with project.studio.talking() as client:
        if ours != title and client.projects.get(project.id).title == ours:
            client.projects.update(project.id, title=title)
    record.title = title


def describe(project: Project, description: str, note: str) -> None:
    """Put the note into the project's description, unless somebody has rewritten that."""
    wanted = _NOTE.sub(lambda _: f" {note} ", description, count=1)
    if wanted != description:
        with project.studio.talking() as client:
            client.projects.update(project.id, description=wanted)


def add_tabs(project: Project, replace_ours: bool) -> None:
    """Add the saved views that the project lacks. Call it after uploading the tasks, whose fields the views name."""
    present = {view["data"].get("title"): view["id"] for view in _views(project)}
    views: list[Any] = saved_views()
    with project.studio.talking() as client:
        for view in views:
            if view["title"] not in present:
                client.views.create(project=project.id, data=view)
            elif replace_ours:
                client.views.update(present[view["title"]], project=project.id, data=view)


def restore_filters(project: Project) -> None:
    """An empty tab offers "Clear Filters", which is saved for everybody. Filters that people add are kept."""
    ours = {view["title"]: view["filters"]["items"] for view in saved_views()}
    for view in _views(project):
        data, filters = view["data"], view["data"].get("filters") or {"conjunction": "and", "items": []}
        columns = {each["filter"] for each in filters["items"]}
        if lost := [each for each in ours.get(data.get("title"), ()) if each["filter"] not in columns]:
            data["filters"] = filters | {"items": [*lost, *filters["items"]]}
            with project.studio.talking() as client:
                client.views.update(view["id"], project=project.id, data=data)


def _views(project: Project) -> list[dict[str, Any]]:
    return [view for view in project.studio.get("api/dm/views/", project=project.id).json() if view.get("data")]
