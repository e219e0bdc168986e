"""The project in which landmarks are clicked. It lasts only while `calibrate` runs, since the history keeps them."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from teamsheet.base.files import write_text
from teamsheet.label_config import Annotation, media_url
from teamsheet.label_config.landmark_task import INSTRUCTIONS, PLAN, VERSIONS, WATCHER, watcher_page
from teamsheet.match import Match
from teamsheet.ml_backend.project.front_pages import TITLE_LENGTH
from teamsheet.ml_backend.project.media import Media
from teamsheet.ml_backend.project.provisioning import serve_folder
from teamsheet.ml_backend.project.studio import Studio
from teamsheet.ml_backend.project.tasks import Project


def media_name(match: Match) -> str:
    """Of the project's folder under the document root. It is also the token by which the project is found."""
    digest = hashlib.sha256(bytes(match.folder.resolve()) + match.manifest.origin.encode())
    return f"teamsheet-pitch-{digest.hexdigest()[:12]}"


@dataclass(eq=False)
class LandmarkTasks:
    project: Project
    tasks: dict[int, int] = field(default_factory=dict)
    """By frame."""
    _seen: dict[int, dict[int, float]] = field(default_factory=dict)
    _answered: dict[int, int] = field(default_factory=dict)
    """By task, the version that answered its last submit."""

    @classmethod
    def left_over(cls, studio: Studio, match: Match) -> list[LandmarkTasks]:
        """Those of a `calibrate` that was killed."""
        name = media_name(match)
        found = [Project(studio, name, each["id"]) for each in studio.projects() if name in (each["description"] or "")]
        return list(map(cls, found))

    @classmethod
    def create(cls, studio: Studio, match: Match, config: str) -> LandmarkTasks:
        """The plan must be in the media folder already."""
        with studio.talking() as client:
            made = client.projects.create(
                title=f"Pitch of {match.name}"[:TITLE_LENGTH],
                description=f"It is here while `teamsheet calibrate` runs. Leave this token: {media_name(match)}",
                label_config=config,
                expert_instruction=INSTRUCTIONS,
            )
            assert made.id is not None
            hidden = [f"tasks:data.{name}" for name in ("advice", "version")]
            tab: Any = {"title": "All", "hiddenColumns": {"explore": hidden, "labeling": hidden}}
            client.views.create(project=made.id, data=tab)
        tasks = cls(Project(studio, media_name(match), made.id))
        write_text(tasks.folder / WATCHER, watcher_page())
        Media(tasks.folder).write_json(VERSIONS, {})
        serve_folder(studio, made.id, tasks.folder / PLAN)
        return tasks

    @property
    def folder(self) -> Path:
        return self.project.studio.document_root() / self.project.media

    def address(self, frame: int) -> str:
        """Of its task, without the server."""
        return f"/projects/{self.project.id}/data?task={self.tasks[frame]}"

    def add(self, frame: int, clicked: Sequence[dict[str, Any]]) -> None:
        """`clicked` are the results of the landmarks that it has."""
        body: Any = [{"data": self._data(frame, PLAN, "", 0), "annotations": [{"result": clicked}] * bool(clicked)}]
        with self.project.studio.talking() as client:
            made: Any = client.projects.import_tasks(self.project.id, request=body, return_task_ids=True)
        self.tasks[frame] = task = made.task_ids[0]
        self._seen[task] = self.project.annotation_versions().get(task, {})

    def show(self, frame: int, picture: str, advice: str, version: int) -> None:
        with self.project.studio.talking() as client:
            client.tasks.update(str(self.tasks[frame]), data=self._data(frame, picture, advice, version))

    def reload(self, frames: Sequence[int], version: int) -> None:
        """Browsers that show these frames' tasks in an earlier version load them again."""
        self._answered |= {self.tasks[frame]: version for frame in frames}
        Media(self.folder).write_json(VERSIONS, self._answered)

    def submitted(self) -> Iterator[tuple[int, Annotation | None]]:
        """The frame and the latest annotation of each task that has changed. None if its annotations were deleted."""
        now = self.project.annotation_versions()
        for task in [task for task in now.keys() | self._seen.keys() if now.get(task, {}) != self._seen.get(task, {})]:
            for found in self.project.tasks([task]):
                data = self.project.studio.get(f"api/tasks/{task}/").json()["data"]
                yield data["number"], max(found.annotations, key=lambda each: each.version, default=None)
            self._seen[task] = now.get(task, {})

    def remove(self) -> None:
        with self.project.studio.talking() as client:
            client.projects.delete(self.project.id)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _data(self, frame: int, picture: str, advice: str, version: int) -> dict[str, Any]:
        url = media_url(self.project.media_address, picture)
        return {"number": frame, "frame": url, "advice": advice, "version": version}
