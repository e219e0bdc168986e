"""What the reconciler asks of a Label Studio project, quick enough for property tests."""

import itertools
from datetime import UTC, datetime
from types import SimpleNamespace

from teamsheet.label_config import Annotation, Task, to_result
from teamsheet.match import SKIPPED
from teamsheet.ml_backend.project.record import Change
from teamsheet.ml_backend.project.tasks import Project, ProjectSummary

OWNER = 1


class ProjectInMemory:
    """A task has its tracklet's id. Each webhook is a list of annotations, or of the ids of deleted ones."""

    studio = SimpleNamespace(url="memory")

    def __init__(self, tracklets, clock):
        self.tracklets, self.clock, self.ids = {t: t for t in tracklets}, clock, itertools.count(1)
        self.stored, self.changed, self.webhooks, self.lists_nothing = {}, {}, [], False

    def submit(self, task, answer, user):
        return self._create([task], answer, completed_by=user, updated_by=user, lead_time=2)[0]

    def accept(self, answer):
        return self._create(self.tracklets, answer, completed_by=OWNER, parent_prediction=1)

    def update(self, id, answer, user):
        return self._change(id, result=to_result(answer), was_cancelled=answer == SKIPPED, updated_by=user)

    def annotate(self, task, label):
        user = int(label.annotator.removeprefix("user "))
        return self._create([task], label.answer, completed_by=user, updated_by=OWNER)[0]

    def credit(self, id, user):
        return self._change(id, completed_by=user, updated_by=OWNER)

    def delete_annotation(self, id):
        self._delete([id] if id in self.stored else [])

    def act(self, action, tasks):
        assert action == "delete_tasks_annotations"
        self._delete([id for id, annotation in self.stored.items() if annotation.task in tasks])

    def user(self, id):
        return f"user {id}"

    def annotated(self, since=None, but_not_at=()):
        tasks = self.tasks([] if self.lists_nothing else self.changed)
        return [task for task in tasks if task.annotations and (since is None or task.updated_at > since)]

    def tasks(self, ids):
        own = {id: [annotation for annotation in self.stored.values() if annotation.task == id] for id in ids}
        return [Task(id=id, updated_at=self.changed[id], annotations=own[id]) for id in ids if id in self.changed]

    tasks_by_tracklet = Project.tasks_by_tracklet

    def summary(self):
        latest = max((Change(*each) for each in self.changed.items()), key=lambda each: each.time, default=None)
        return ProjectSummary("", "", len(self.tracklets), len(self.stored), 0, latest)

    def has_gone_back(self, change):
        return False

    def _now(self):
        return datetime.fromtimestamp(next(self.clock), UTC)

    def _create(self, tasks, answer, **fields):
        fields |= {"result": to_result(answer), "was_cancelled": answer == SKIPPED}
        now = self._now()
        return self._save(
            [Annotation(id=next(self.ids), task=t, created_at=now, updated_at=now, **fields) for t in tasks]
        )

    def _change(self, id, **fields):
        return self._save([self.stored[id].model_copy(update=fields | {"updated_at": self._now()})])[0]

    def _save(self, annotations):
        self.stored |= {annotation.id: annotation for annotation in annotations}
        self.changed |= dict.fromkeys((annotation.task for annotation in annotations), self._now())
        self.webhooks.append(annotations)
        return annotations

    def _delete(self, ids):
        self.changed |= dict.fromkeys([self.stored.pop(id).task for id in ids], self._now())
        self.webhooks += [ids] if ids else []
