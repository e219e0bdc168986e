"""A match's tasks and annotations in Label Studio."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np

from teamsheet.base.progress import Progress
from teamsheet.label_config import Annotation, Remarks, Task, media_address, task_data, task_filter, to_annotation
from teamsheet.match import Label, Match
from teamsheet.ml_backend.project.record import Change, ProjectRecord, read_tasks, write_tasks
from teamsheet.ml_backend.project.studio import Studio, StudioError

_UPLOAD_BATCH = 1000
_SPOT_CHECKS = 10
_PAGE = 5000
"""How many tasks one request asks for. A server with TASK_API_PAGE_SIZE_MAX set may return fewer."""
_IDS_IN_A_QUERY = 200
"""The most task ids in one query, which keeps its URL under the 4 kB that a proxy allows."""
_WITH_ANNOTATIONS = ",".join(dict.fromkeys([*Task.model_fields, *Annotation.model_fields]))
"""The fields to request for tasks with annotations. Label Studio applies this list to the nested fields too."""
Json = dict[str, Any]


@dataclass(frozen=True)
class ProjectSummary:
    """A project's counts and latest change. It is quick to fetch, and changes whenever an annotation does."""

    title: str
    description: str
    tasks: int
    annotations: int
    predictions: int
    latest: Change | None


@dataclass(eq=False)
class Project:
    studio: Studio
    media: str
    """The name of the project's media folder under Label Studio's document root."""
    id: int
    tracklets: dict[int, int] = field(default_factory=dict)
    """Each task's tracklet. The dict is replaced and never changed in place, so that other threads may read it."""
    _emails: dict[int, str] = field(default_factory=dict)

    @classmethod
    def find(cls, studio: Studio, record: ProjectRecord) -> Project | None:
        ids = [project["id"] for project in studio.projects() if record.mark in (project["description"] or "")]
        return cls(studio, record.media, min(ids)) if ids else None

    @property
    def media_address(self) -> str:
        return media_address(self.studio.prefix, self.media)

    def tasks_by_tracklet(self) -> dict[int, int]:
        return {tracklet: task for task, tracklet in self.tracklets.items()}

    def read_tasks(self, match: Match) -> None:
        """Find out which task shows which tracklet.

        Listing all tasks of a whole match takes seconds, so the mapping stored in the folder is used if it passes a
        spot check.
        """
        recorded = read_tasks(match)
        is_right = self._spot_check(recorded)
        self.tracklets = recorded if is_right else {task: data["tracklet"] for task, data in self.data().items()}

    def _spot_check(self, recorded: dict[int, int]) -> bool:
        """Whether the number of tasks, and the tracklets of a few from first to last, are as recorded."""
        if not recorded or self.summary().tasks != len(recorded):
            return False
        sample = np.sort(list(recorded))[np.linspace(0, len(recorded) - 1, _SPOT_CHECKS, dtype=int)].tolist()
        found = self.data(task_filter("id", "in_list", sample))
        return all(task in found and found[task]["tracklet"] == recorded[task] for task in sample)

    def data(self, *filters: Json) -> dict[int, Json]:
        """The data of the tasks that show a tracklet, by task id."""
        tasks = self._list("id,data", *filters)
        return {task["id"]: task["data"] for task in tasks if isinstance(task["data"].get("tracklet"), int)}

    def upload(self, match: Match, remarks: Mapping[int, Remarks], labels: Iterable[Label], progress: Progress) -> None:
        """Make a task for each tracklet in `remarks`, with the labels that it already has."""
        annotations, tracklets = defaultdict(list), sorted(remarks)
        for label in labels:
            if label.tracklet in remarks:
                annotations[label.tracklet].append(self._as_annotation(label))
        for start in range(0, len(tracklets), _UPLOAD_BATCH):
            batch = tracklets[start : start + _UPLOAD_BATCH]
            tasks: list[Any] = [
                {"data": self._data(match, t, remarks[t]), "annotations": annotations[t]} for t in batch
            ]
            with self.studio.talking() as client:
                made: Any = client.projects.import_tasks(self.id, request=tasks, return_task_ids=True)
            if getattr(made, "task_ids", None) is None:  # only other editions import in the background
                raise self.studio.not_community()
            self.tracklets = self.tracklets | dict(zip(sorted(made.task_ids), batch, strict=True))
            progress("Uploading tasks", start + len(batch), len(tracklets))
        write_tasks(match, self.tracklets)

    def withdraw(self, tasks: Sequence[int]) -> None:
        """Delete those of these tasks that have no annotation. It asks Label Studio, since a webhook may be late."""
        for task in self.tasks(tasks):
            if not task.annotations:
                self.tracklets = {other: tracklet for other, tracklet in self.tracklets.items() if other != task.id}
                with self.studio.talking() as client:
                    client.tasks.delete(str(task.id))

    def remark(self, match: Match, task: int, remarks: Remarks) -> None:
        match = match.with_parts([*match.parts, self.tracklets[task]])  # it may be a part of a split that was undone
        with self.studio.talking() as client:
            client.tasks.update(str(task), data=self._data(match, self.tracklets[task], remarks))

    def act(self, action: str, tasks: Sequence[int]) -> None:
        """Run one of the Data Manager's actions on these tasks."""
        selected: Any = {"all": False, "included": list(tasks)}
        with self.studio.talking() as client:
            client.actions.create(id=action, project=self.id, selected_items=selected)

    def annotated(self, since: datetime | None = None, but_not_at: Collection[datetime] = ()) -> list[Task]:
        """The tasks that have annotations and were last changed after `since`, but not at a time in `but_not_at`.

        It does not use Label Studio's export, which leaves two files on the server each time.
        """
        changed = [task_filter("updated_at", "greater", since)] if since else []
        changed += [task_filter("updated_at", "not_equal", time) for time in but_not_at]
        # Filter by annotation ids, since a bulk accept updates the tasks' counts of annotations only at its end.
        listed = self._list(_WITH_ANNOTATIONS, task_filter("annotations_ids", "greater", 0), *changed)
        return list(map(Task.model_validate, listed))

    def tasks(self, ids: Sequence[int]) -> list[Task]:
        """Fetch those of these tasks that exist, with their annotations.

        It uses the task list. Fetching a single task would make Label Studio ask the backend for a prediction, and the
        endpoint for a task's annotations leaves out skips.
        """
        batches = [list(ids[start : start + _IDS_IN_A_QUERY]) for start in range(0, len(ids), _IDS_IN_A_QUERY)]
        found = (self._list(_WITH_ANNOTATIONS, task_filter("id", "in_list", batch)) for batch in batches)
        return [Task.model_validate(task) for tasks in found for task in tasks]

    def annotation_versions(self) -> dict[int, dict[int, float]]:
        """For each task that has annotations, their `updated_at` by id. Their long results are left out."""
        listed = self._list("id,annotations,updated_at", task_filter("annotations_ids", "greater", 0))
        return {
            task["id"]: {
                each["id"]: datetime.fromisoformat(each["updated_at"]).timestamp() for each in task["annotations"]
            }
            for task in listed
        }

    def annotate(self, task: int, label: Label) -> Annotation:
        body = self._as_annotation(label)
        with self.studio.talking() as client:
            return Annotation.model_validate(client.annotations.create(task, **body), from_attributes=True)

    def credit(self, annotation: int, user: int) -> Annotation:
        """Show the annotation under this user's name."""
        with self.studio.talking() as client:
            changed = client.annotations.update(annotation, completed_by=user)
        return Annotation.model_validate(changed, from_attributes=True)

    def delete_annotation(self, annotation: int) -> None:
        try:
            with self.studio.talking() as client:
                client.annotations.delete(annotation)
        except StudioError as error:
            if error.status != 404:
                raise

    def user(self, id: int | None) -> str:
        """The user's email address, which unlike the id is the same on every server. An unknown user gets the id."""
        if id is not None and id not in self._emails:
            self._emails = {id: str(id)} | self.studio.emails()
        return "" if id is None else self._emails[id]

    def summary(self) -> ProjectSummary:
        project = self.studio.get(f"api/projects/{self.id}/").json()
        query = json.dumps({"ordering": ["-tasks:updated_at"]})
        reply = self.studio.get("api/tasks/", project=self.id, page_size=1, include="id,updated_at", query=query)
        latest = [Change(task["id"], datetime.fromisoformat(task["updated_at"])) for task in reply.json()["tasks"]]
        return ProjectSummary(
            project["title"],
            project["description"] or "",
            project["task_number"],
            project["total_annotations_number"] + project["skipped_annotations_number"],
            project["total_predictions_number"],
            latest[0] if latest else None,
        )

    def has_gone_back(self, change: Change) -> bool:
        """Whether the database is from before this change, as after restoring a backup."""
        return any(task.updated_at < change.time for task in self.tasks([change.task]))

    def _data(self, match: Match, tracklet: int, remarks: Remarks) -> Json:
        return task_data(match, match.tracklets.row(tracklet), self.media_address, remarks)

    def _as_annotation(self, label: Label) -> Json:
        """The label as an annotation to upload, credited to its annotator if he has an account on this server."""
        self._emails = self._emails or self.studio.emails()
        users = [id for id, email in self._emails.items() if email == label.annotator != str(id)]
        return to_annotation(label) | ({"completed_by": users[0]} if users else {})

    def _list(self, include: str, *filters: Json) -> list[Json]:
        """List the tasks that pass all filters.

        Each page starts after the last id of the one before, so that a change between two requests cannot shift the
        pages.
        """
        tasks: list[Json] = []
        while True:
            after = [task_filter("id", "greater", tasks[-1]["id"])] if tasks else []
            query = {"filters": {"conjunction": "and", "items": [*filters, *after]}, "ordering": ["tasks:id"]}
            fields = {"include": include} | ({"fields": "all"} if "annotations" in include else {})
            reply = self.studio.get(
                "api/tasks/", project=self.id, page_size=_PAGE, resolve_uri=False, query=json.dumps(query), **fields
            ).json()
            tasks += reply["tasks"]
            if not 0 < len(reply["tasks"]) < reply["total"]:
                return tasks
