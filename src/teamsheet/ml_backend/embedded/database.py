"""Reading the embedded server's database directly, to tell without starting it whether a match lacks any labels."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from teamsheet.ml_backend.home import home
from teamsheet.ml_backend.project.record import ProjectRecord

_PROJECT = "SELECT min(id) FROM project WHERE instr(description, ?)"
_ANNOTATIONS = "SELECT id, updated_at FROM task_completion WHERE project_id = ?"


def database_path() -> Path:
    return home() / "label-studio" / "label_studio.sqlite3"


def may_have_news(record: ProjectRecord) -> bool:
    """Whether an annotation may have been created, changed or deleted since `record` was last updated."""
    if not database_path().exists():
        return not record.in_step
    try:
        with closing(sqlite3.connect(f"{database_path().as_uri()}?mode=ro", uri=True)) as database:
            (project,) = database.execute(_PROJECT, [record.mark]).fetchone()
            stored = _versions(database, project)
            boxes = _versions(database, record.box_project.id) if record.box_project else {}
    except sqlite3.Error:
        return True
    if project is None:  # the project is on another machine, or was deleted
        return not record.in_step
    if record.box_project and any(version > record.box_project.versions.get(id, 0) for id, version in boxes.items()):
        return True
    seen = record.annotations
    return stored.keys() != seen.keys() or any(version > seen[id].version for id, version in stored.items())


def _versions(database: sqlite3.Connection, project: int | None) -> dict[int, float]:
    rows = database.execute(_ANNOTATIONS, [project])
    return {id: datetime.fromisoformat(updated).replace(tzinfo=UTC).timestamp() for id, updated in rows}
