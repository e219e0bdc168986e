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
            stored = dict(database.execute(_ANNOTATIONS, [project]).fetchall())
    except sqlite3.Error:
        return True
    if project is None:  # the project is on another machine, or was deleted
        return not record.in_step
    return stored.keys() != record.annotations.keys() or any(
        datetime.fromisoformat(stored[id]).replace(tzinfo=UTC).timestamp() > seen.version
        for id, seen in record.annotations.items()
    )
