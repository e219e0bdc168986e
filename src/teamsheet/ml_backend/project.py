"""A match's project in Label Studio: making each part that is missing, and reading its annotations."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from teamsheet.label_config import (
    INSTRUCTIONS,
    Annotation,
    Remarks,
    Task,
    labelling_config,
    saved_views,
    task_data,
    task_filter,
    to_annotation,
)
from teamsheet.match import Label, Match, Roster, TeamsheetError
from teamsheet.match import folder as layout
from teamsheet.match.progress import Progress
from teamsheet.ml_backend.link import Link, read_tasks, write_tasks
from teamsheet.ml_backend.media import Media
from teamsheet.ml_backend.studio import Studio, StudioError

_UPLOAD_BATCH = 1000
_PAGE = 5000


@dataclass(eq=False)
class Project:
    studio: Studio
    mark: str
    """In its description."""
    media: str
    """Its folder under the document root."""
    id: int
    tracklets: dict[int, int] = field(default_factory=dict)
    """By task. It is replaced, never changed, so that other threads may read it."""
    remarks: dict[int, Remarks] = field(default_factory=dict)
    """By task, for those that have any."""

    @classmethod
    def find(cls, studio: Studio, link: Link) -> "Project | None":
        with studio.talking() as client:
            projects: Iterable[Any] = client.projects.list(include="id,description")
            ids = [project.id for project in projects if link.mark in (project.description or "")]
        return cls(studio, link.mark, link.media, min(ids)) if ids else None

    @classmethod
    def create(cls, studio: Studio, link: Link, name: str) -> "Project":
        description = f'Click "Label All Tasks" to name the players. Keep this mark: {link.mark}'
        with studio.talking() as client:
            made = client.projects.create(title=f"Match {name}"[:50], description=description)
        assert made.id is not None
        return cls(studio, link.mark, link.media, made.id)

    def configure(self, roster: Roster) -> None:
        try:
            with self.studio.talking() as client:
                client.projects.update(
                    self.id,
                    label_config=labelling_config(roster, self.media),
                    expert_instruction=INSTRUCTIONS,
                    sampling="Uncertainty sampling",
                    skip_queue="IGNORE_SKIPPED",
                    enable_empty_annotation=False,
                    show_collab_predictions=True,
                )
        except StudioError as error:
            if error.status != 400:
                raise
            raise TeamsheetError(
                f"The roster lacks somebody who has a label or a draft. Put them back. {error}"
            ) from error

    def add_views(self) -> None:
        """After the tasks, whose fields the views name."""
        with self.studio.talking() as client:
            titles = {(view.data or {}).get("title") for view in client.views.list(project=self.id)}
            views: list[Any] = [view for view in saved_views() if view["title"] not in titles]
            for view in views:
                client.views.create(project=self.id, data=view)

    def publish_media(self, match: Match) -> Media:
        """Put the pictures under the document root, and check that Label Studio serves them."""
        assert self.studio.media_root is not None
        media = Media(self.studio.media_root / self.media)
        media.publish(match)
        try:
            with self.studio.talking() as client:
                if not any(s.path == str(media.folder) for s in client.import_storage.local.list(project=self.id)):
                    client.import_storage.local.create(project=self.id, path=str(media.folder), title="Task media")
            self.studio.get("data/local-files/", d=f"{self.media}/{layout.strip_name(match.tracklets.ids[0])}")
        except StudioError as error:
            if error.status is None:
                raise
            raise TeamsheetError(
                f"Label Studio cannot serve the pictures in {media.folder}. Start it with "
                f"LOCAL_FILES_SERVING_ENABLED=true and LOCAL_FILES_DOCUMENT_ROOT={self.studio.media_root}, "
                f"and let it see that folder at that path. {error}"
            ) from error
        return media

    def read_tasks(self, match: Match) -> None:
        """Learn which task shows which tracklet. Listing a whole match takes seconds, so the folder's record is
        believed if it bears a check."""
        recorded = read_tasks(match)
        ours = self._spot_check(recorded)
        if ours is None:
            recorded, ours = {}, _ours(self._list_tasks(include="id,data"))
        self.tracklets = recorded | {task: fields["tracklet"] for task, fields in ours.items()}
        remarks = {task: Remarks(fields.get("note", ""), fields.get("review", "")) for task, fields in ours.items()}
        self.remarks = {task: each for task, each in remarks.items() if each != Remarks()}

    def _spot_check(self, recorded: dict[int, int]) -> dict[int, dict[str, Any]] | None:
        """The data of the first and last tasks and of those with remarks, if they and the count are as recorded."""
        if not recorded or self.studio.get(f"api/projects/{self.id}/").json()["task_number"] != len(recorded):
            return None
        ends = {min(recorded), max(recorded)}
        remarked = [task_filter(f"data.{name}", "empty", False) for name in vars(Remarks())]
        found = _ours(self._filtered("id,data", *remarked, *(task_filter("id", "equal", id) for id in ends)))
        agrees = ends <= found.keys() and all(recorded.get(task) == found[task]["tracklet"] for task in found)
        return found if agrees else None

    def upload(self, match: Match, tracklets: Sequence[int], labels: Iterable[Label], progress: Progress) -> None:
        """Make these tracklets' tasks, each with the labels that it already has."""
        annotations = defaultdict(list)
        for label in labels:
            annotations[label.tracklet].append(to_annotation(label))
        for start in range(0, len(tracklets), _UPLOAD_BATCH):
            batch = tracklets[start : start + _UPLOAD_BATCH]
            tasks: list[Any] = [
                {"data": task_data(match, match.tracklets.row(t), self.media), "annotations": annotations[t]}
                for t in batch
            ]
            with self.studio.talking() as client:
                made: Any = client.projects.import_tasks(self.id, request=tasks, return_task_ids=True)
            self.tracklets = self.tracklets | dict(zip(sorted(made.task_ids), batch, strict=True))
            progress("Uploading tasks", start + len(batch), len(tracklets))
        write_tasks(match, self.tracklets)

    def withdraw(self, tasks: Collection[int]) -> None:
        """Delete those of these tasks that have no annotation, even one that has not been heard of yet."""
        for task in tasks:
            if not self.studio.get(f"api/tasks/{task}/annotations/").json():
                self.tracklets = {other: tracklet for other, tracklet in self.tracklets.items() if other != task}
                self.remarks.pop(task, None)
                with self.studio.talking() as client:
                    client.tasks.delete(str(task))

    def remark(self, match: Match, task: int, remarks: Remarks) -> None:
        match = match.with_parts([*match.parts, self.tracklets[task]])  # it may be a part that has been undone
        with self.studio.talking() as client:
            client.tasks.update(
                str(task), data=task_data(match, match.tracklets.row(self.tracklets[task]), self.media, remarks)
            )
        self.remarks[task] = remarks
        if remarks == Remarks():
            del self.remarks[task]

    def annotations(self) -> list[Annotation]:
        """Not from the export, which leaves two files on the server each time."""
        some = [task_filter(count, "greater", 0) for count in ("total_annotations", "cancelled_annotations")]
        include = ",".join(["annotations", *Annotation.model_fields])  # it filters nested fields too
        tasks = self._filtered(include, *some)
        return [Annotation.model_validate(found) for task in tasks for found in task["annotations"]]

    def task(self, id: int) -> Task | None:
        """None if Label Studio says that it does not exist. Not from the task's own address, which asks the backend."""
        annotations = self._fetch(f"api/tasks/{id}/annotations/")
        listed = self._filtered("updated_at", task_filter("id", "equal", id))
        if annotations is None or not listed:
            return None
        return Task(updated_at=listed[0]["updated_at"], annotations=annotations)

    def annotate(self, task: int, label: Label) -> Annotation:
        with self.studio.talking() as client:
            made = client.annotations.create(task, **to_annotation(label))
        return Annotation.model_validate(made, from_attributes=True)

    def pulse(self) -> tuple[Any, ...] | None:
        """A cheap sign that changes whenever an annotation does. None if the project or a task is gone."""
        expected = len(self.tracklets)
        project = self._fetch(f"api/projects/{self.id}/")
        if not project or self.mark not in (project["description"] or "") or project["task_number"] < expected:
            return None
        query = json.dumps({"ordering": ["-tasks:updated_at"]})
        latest = self.studio.get("api/tasks/", project=self.id, page_size=1, include="id,updated_at", query=query)
        return project["total_annotations_number"], project["skipped_annotations_number"], latest.json()["tasks"]

    def _fetch(self, path: str) -> Any:
        try:
            return self.studio.get(path).json()
        except StudioError as error:
            if error.status != 404:
                raise
            return None

    def _filtered(self, include: str, *filters: dict[str, Any]) -> list[dict[str, Any]]:
        """The tasks that pass any of the filters."""
        query = json.dumps({"filters": {"conjunction": "or", "items": filters}})
        return self._list_tasks(fields="all", include=include, query=query)

    def _list_tasks(self, **query: str) -> list[dict[str, Any]]:
        tasks: list[dict[str, Any]] = []
        page, total = 0, 1
        while page * _PAGE < total:
            page += 1
            paging = {"project": self.id, "page": page, "page_size": _PAGE, "resolve_uri": False}
            reply = self.studio.get("api/tasks/", **paging, **query).json()
            tasks, total = tasks + reply["tasks"], reply["total"]
        return tasks


def _ours(tasks: list[dict[str, Any]]) -> dict[int, dict[str, Any]]:
    """By task, the data of those that show a tracklet."""
    return {task["id"]: task["data"] for task in tasks if isinstance(task["data"].get("tracklet"), int)}
