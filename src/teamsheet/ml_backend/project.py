"""A match's project in Label Studio: making each part that is missing, and reading its annotations."""

import base64
import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Final

from teamsheet.label_config import INSTRUCTIONS, Annotation, labelling_config, media_url, task_data, to_annotation
from teamsheet.match import Label, Match, Roster, TeamsheetError
from teamsheet.match import folder as layout
from teamsheet.match.files import atomic
from teamsheet.match.progress import Progress
from teamsheet.ml_backend.link import Link
from teamsheet.ml_backend.studio import Studio, StudioError

TITLE: Final = "teamsheet"
"""The backend's title. As the project's model version, it makes Label Studio ask for each prediction live."""
EVENTS: Final = [
    "ANNOTATION_CREATED",
    "ANNOTATIONS_CREATED",
    "ANNOTATION_UPDATED",
    "ANNOTATIONS_DELETED",
    "TASKS_DELETED",
]
_UPLOAD_BATCH = 1000
_PAGE = 5000


@dataclass(eq=False)
class Project:
    studio: Studio
    match: Match
    media: str
    """The mark in its description, and the name of its folder under the document root."""
    id: int
    tracklets: dict[int, int] = field(default_factory=dict)
    """By task."""
    noted: set[int] = field(default_factory=set)
    """The tasks that show a note."""

    @classmethod
    def find(cls, studio: Studio, match: Match, link: Link) -> "Project | None":
        with studio.talking() as client:
            projects: Iterable[Any] = client.projects.list(include="id,description")
            ids = [project.id for project in projects if link.mark in (project.description or "")]
        return cls(studio, match, link.mark, min(ids)) if ids else None

    @classmethod
    def create(cls, studio: Studio, match: Match, link: Link) -> "Project":
        with studio.talking() as client:
            made = client.projects.create(
                title=f"Match {match.manifest.name}"[:50],
                description=f'Click "Label All Tasks" to name the players. Keep this mark: {link.mark}',
            )
        assert made.id is not None
        return cls(studio, match, link.mark, made.id)

    def configure(self, roster: Roster) -> None:
        with self.studio.talking() as client:
            client.projects.update(
                self.id,
                label_config=labelling_config(roster),
                expert_instruction=INSTRUCTIONS,
                sampling="Uncertainty sampling",
                skip_queue="IGNORE_SKIPPED",
                enable_empty_annotation=False,
                show_collab_predictions=True,
            )

    def publish_media(self) -> None:
        """Put the pictures under the document root, and check that Label Studio serves them."""
        assert self.studio.media_root is not None
        target = self.studio.media_root / self.media
        target.mkdir(parents=True, exist_ok=True)
        present = {entry.name for entry in os.scandir(target)}
        for entry in os.scandir(self.match.folder / layout.MEDIA):
            # Never through a link: somebody else's match folder could point at any file here.
            if entry.name not in present and entry.is_file(follow_symlinks=False):
                try:
                    os.link(entry, target / entry.name)
                except OSError:
                    with atomic(target / entry.name) as copy:
                        shutil.copyfile(entry, copy)
        try:
            with self.studio.talking() as client:
                if not any(s.path == str(target) for s in client.import_storage.local.list(project=self.id)):
                    client.import_storage.local.create(project=self.id, path=str(target), title="Task pictures")
            name = layout.strip_name(self.match.tracklets.ids[0])
            path, _, query = media_url(self.media, name).partition("?d=")
            self.studio.get(path.lstrip("/"), d=query)
        except StudioError as error:
            if error.status is None:
                raise
            raise TeamsheetError(
                f"Label Studio cannot serve the pictures in {target}. Start it with "
                f"LOCAL_FILES_SERVING_ENABLED=true and LOCAL_FILES_DOCUMENT_ROOT={self.studio.media_root}, "
                f"and let it see that folder at that path. {error}"
            ) from error

    def connect(self, backend_url: str, secret: str) -> None:
        """Register the backend and its webhook. Label Studio sends the login to the one and not the other."""
        login: dict[str, Any] = {"auth_method": "BASIC_AUTH", "basic_auth_user": TITLE, "basic_auth_pass": secret}
        header = "Basic " + base64.b64encode(f"{TITLE}:{secret}".encode()).decode()
        hook: dict[str, Any] = {
            "url": f"{backend_url}/webhook",
            "headers": {"Authorization": header},
            "is_active": True,
            "send_payload": True,
            "send_for_all_actions": False,
            "actions": EVENTS,
        }
        try:
            with self.studio.talking() as client:
                ours = [backend for backend in client.ml.list(project=self.id) if backend.title == TITLE]
                if ours:
                    client.ml.update(ours[0].id, project=self.id, url=backend_url, title=TITLE, **login)
                else:
                    client.ml.create(project=self.id, url=backend_url, title=TITLE, **login)
                urls = {f"{url.rstrip('/')}/webhook" for url in (backend_url, *(b.url for b in ours))}
                hooks = [h for h in client.webhooks.list(project=str(self.id)) if h.url in urls or _is_ours(h.headers)]
                for extra in hooks[1:]:
                    client.webhooks.delete(extra.id)
                if hooks:
                    client.webhooks.update(hooks[0].id, **hook)
                else:
                    client.webhooks.create(project=self.id, **hook)
                client.projects.update(self.id, model_version=TITLE)
        except StudioError as error:
            if error.status == 403:
                raise TeamsheetError(
                    f"Label Studio will not call {backend_url}. Start it with ML_BLOCK_LOCAL_IP=false and "
                    "SSRF_PROTECTION_ENABLED=false, or give --backend-url a public address."
                ) from error
            if error.status == 400:
                raise TeamsheetError(
                    f"Label Studio cannot reach the backend at {backend_url}. Give --backend-url an address "
                    "and port of this machine that it can reach."
                ) from error
            raise

    def read_tasks(self) -> list[int]:
        """Learn which task shows which tracklet. Returns the tracklets that have none."""
        tasks = self._list_tasks(include="id,data")
        ids = set(self.match.tracklets.ids.tolist())
        self.tracklets = {t["id"]: t["data"]["tracklet"] for t in tasks if t["data"].get("tracklet") in ids}
        self.noted = {task["id"] for task in tasks if task["data"].get("note")} & self.tracklets.keys()
        return sorted(ids - set(self.tracklets.values()))

    def upload(self, tracklets: list[int], labels: Iterable[Label], progress: Progress) -> None:
        """Make these tracklets' tasks, each with the labels that it already has."""
        annotations = defaultdict(list)
        for label in labels:
            annotations[label.tracklet].append(to_annotation(label))
        for start in range(0, len(tracklets), _UPLOAD_BATCH):
            batch = tracklets[start : start + _UPLOAD_BATCH]
            tasks: list[Any] = [
                {"data": task_data(self.match, self.match.tracklets.row(t), self.media), "annotations": annotations[t]}
                for t in batch
            ]
            with self.studio.talking() as client:
                made: Any = client.projects.import_tasks(self.id, request=tasks, return_task_ids=True)
            self.tracklets = self.tracklets | dict(zip(sorted(made.task_ids), batch, strict=True))
            progress("Uploading tasks", start + len(batch), len(tracklets))

    def show_note(self, task: int, note: str) -> None:
        data = task_data(self.match, self.match.tracklets.row(self.tracklets[task]), self.media, note)
        with self.studio.talking() as client:
            client.tasks.update(str(task), data=data)
        (self.noted.add if note else self.noted.discard)(task)

    def annotations(self) -> list[Annotation]:
        """Not from the export, which leaves two files on the server each time."""
        some = [
            {"filter": f"filter:tasks:{count}", "operator": "greater", "type": "Number", "value": 0}
            for count in ("total_annotations", "cancelled_annotations")
        ]
        query = json.dumps({"filters": {"conjunction": "or", "items": some}})
        include = ",".join(["annotations", *Annotation.model_fields])  # it filters nested fields too
        tasks = self._list_tasks(fields="all", include=include, query=query)
        return [Annotation.model_validate(found) for task in tasks for found in task["annotations"]]

    def _list_tasks(self, **query: str) -> list[dict[str, Any]]:
        tasks: list[dict[str, Any]] = []
        page, total = 0, 1
        while page * _PAGE < total:
            page += 1
            paging = {"project": self.id, "page": page, "page_size": _PAGE, "resolve_uri": False}
            reply = self.studio.get("api/tasks/", **paging, **query).json()
            tasks, total = tasks + reply["tasks"], reply["total"]
        return tasks

    def is_gone(self, what: str, id: int) -> bool:
        """Whether Label Studio itself says that one of its `annotations`, `tasks` or `projects` does not exist."""
        try:
            self.studio.get(f"api/{what}/{id}/")
        except StudioError as error:
            if error.status != 404:
                raise
            return True
        return False

    def pulse(self) -> tuple[Any, ...] | None:
        """A cheap sign that changes whenever an annotation does. None if the project or a task is gone."""
        try:
            project = self.studio.get(f"api/projects/{self.id}/").json()
        except StudioError as error:
            if error.status != 404:
                raise
            return None
        if self.media not in (project["description"] or "") or project["task_number"] < len(self.tracklets):
            return None
        query = json.dumps({"ordering": ["-tasks:updated_at"]})
        latest = self.studio.get("api/tasks/", project=self.id, page_size=1, include="id,updated_at", query=query)
        return (project["total_annotations_number"], project["skipped_annotations_number"], latest.json()["tasks"])


def _is_ours(headers: Any) -> bool:
    start = base64.b64encode(TITLE.encode()).decode()  # nine letters, so these digits do not depend on the secret
    return str((headers or {}).get("Authorization", "")).startswith(f"Basic {start}")
