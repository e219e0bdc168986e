"""A match's second project, whose tasks are stretches of video with tracks to correct."""

import logging
import threading
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field

from teamsheet.base.errors import TeamsheetError
from teamsheet.label_config import Annotation, media_url
from teamsheet.label_config.video_task import EDITING_INSTRUCTIONS, editing_config, read_regions
from teamsheet.match import layout
from teamsheet.match.correcting import correction_step
from teamsheet.match.exported import Exported, path_of
from teamsheet.match.work.corrections import summarise
from teamsheet.ml_backend.project.front_pages import TITLE_LENGTH
from teamsheet.ml_backend.project.match_state import MatchState
from teamsheet.ml_backend.project.media import Media
from teamsheet.ml_backend.project.record import BoxProject
from teamsheet.ml_backend.project.studio import Studio, StudioError
from teamsheet.ml_backend.project.tasks import Project

_VERSION = "teamsheet"
_EXPORT_NAME = r"^label-studio-[0-9a-f]{12}$"

log = logging.getLogger(__name__)


class BoxTask(BaseModel, frozen=True):
    export: str = Field(pattern=_EXPORT_NAME)
    """The name under which the match folder keeps its boxes. Its clip has this name too, in the folder's cache."""
    when: str
    labels: list[dict[str, str]]
    regions: list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class BoxTasks:
    studio: Studio
    state: MatchState
    lock: AbstractContextManager[object] = field(default_factory=threading.Lock)
    """Guards the history."""

    def add(self, task: BoxTask) -> str:
        """Make the task, and the project if there is none. Returns the task's URL."""
        project, match = self._find() or self._create(), self.state.match
        clip = match.folder / layout.CACHE / f"{task.export}.mp4"
        Media(self.studio.document_root() / project.media).add_all([clip])
        data = {"when": task.when, "note": "", "export": task.export, "labels": task.labels, "fps": match.manifest.fps}
        prediction = {"result": task.regions, "model_version": _VERSION}
        body: Any = [
            {"data": data | {"video": media_url(project.media_address, clip.name)}, "predictions": [prediction]}
        ]
        with self.studio.talking() as client:
            made: Any = client.projects.import_tasks(project.id, request=body, return_task_ids=True)
            client.projects.update(project.id, model_version=_VERSION)
            if not client.views.list(project=project.id):  # without a tab, a link opens the task with no boxes
                hidden = [f"tasks:data.{name}" for name in ("export", "labels", "fps", "video")]
                tab: Any = {"title": "All", "hiddenColumns": {"explore": hidden, "labeling": hidden}}
                client.views.create(project=project.id, data=tab)
        return f"{self.studio.public_url or self.studio.url}/projects/{project.id}/data?task={made.task_ids[0]}"

    def fetch(self) -> None:
        """Make a step of each new submit. It replaces the corrections of an earlier submit of that task."""
        project, record = self._find(), self.state.record.box_project
        if project is None or record is None:
            return
        for task, versions in project.annotation_versions().items():
            if any(version > record.versions.get(id, 0) for id, version in versions.items()):
                (found,) = project.tasks([task])
                submitted = [annotation for annotation in found.annotations if not annotation.was_cancelled]
                if submitted:
                    self._take_in(project, max(submitted, key=lambda annotation: annotation.version))
                with self.lock:
                    record.versions |= {annotation.id: annotation.version for annotation in found.annotations}
                    self.state.save_record()

    def _take_in(self, project: Project, annotation: Annotation) -> None:
        """The outcome goes into the task's note, where the person who submitted it can read it."""
        data = self.studio.get(f"api/tasks/{annotation.task}/").json()["data"]
        match, work, where = self.state.match, self.state.work, f"The task for {data.get('when')}"
        try:
            exported = Exported.load(path_of(match.folder, BoxTask(regions=[], **data).export))
            edited = read_regions(annotation.result or [], (match.manifest.width, match.manifest.height), where)
            assert work.roster is not None
            changed, by = exported.compare(edited, match, work.roster).changed, project.user(annotation.author)
            source = f"{data['export']} in task {annotation.task}"
            with self.lock:
                if step := correction_step(match, work, changed, source, by, replaces=True):
                    work.take(step)
            note = f"Taken in. Boxes: {summarise(changed.as_corrections(source)) or 'none changed'}."
        except (TeamsheetError, FileNotFoundError, ValueError) as error:
            why = error if isinstance(error, TeamsheetError) else f"{where} was not made from this match folder."
            log.warning("%s", note := f"Not taken in. {why}")
        with self.studio.talking() as client:
            client.tasks.update(str(annotation.task), data=data | {"note": note})

    def _find(self) -> Project | None:
        record = self.state.record.box_project
        if record is None:
            return None
        try:
            description = self.studio.get(f"api/projects/{record.id}/").json()["description"] or ""
        except StudioError as error:
            if error.status != 404:
                raise
            return None
        return Project(self.studio, self.state.record.media, record.id) if record.mark in description else None

    def _create(self) -> Project:
        record = BoxProject(id=0)
        with self.studio.talking() as client:
            made = client.projects.create(
                title=f"Boxes of {self.state.match.name}"[:TITLE_LENGTH],
                description=f"`teamsheet edit` adds a task here. Leave this token: {record.mark}",
                label_config=editing_config(),
                expert_instruction=EDITING_INSTRUCTIONS,
                show_collab_predictions=True,
            )
        assert made.id is not None
        with self.lock:
            record.id, self.state.record.box_project = made.id, record
            self.state.save_record()
        return Project(self.studio, self.state.record.media, made.id)
