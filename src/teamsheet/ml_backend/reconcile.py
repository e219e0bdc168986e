"""Bringing the folder's labels into step with Label Studio's annotations, since webhooks get lost."""

import threading
from contextlib import AbstractContextManager

from teamsheet.ml_backend.ledger import Ledger
from teamsheet.ml_backend.project import Project


def reconcile(project: Project, ledger: Ledger, lock: AbstractContextManager[object] | None = None) -> None:
    """A label goes only if Label Studio confirms that its annotation is gone, and that its task has changed since.

    So an empty or partial reply erases nothing, and nor does a database from an older backup, whose missing labels
    go up again. `lock` guards the ledger, and is not held while waiting.
    """
    lock = lock or threading.Lock()
    with lock:
        before = {label.annotation: label for label in ledger.labels if label.annotation is not None}
    annotations = project.annotations()
    present = {annotation.id for annotation in annotations}
    tasks = {tracklet: task for task, tracklet in project.tracklets.items()}
    deleted: list[int] = []
    unknown: list[int] = []
    for id, label in before.items():
        task = project.task(tasks[label.tracklet]) if id not in present and label.tracklet in tasks else None
        if task and all(annotation.id != id for annotation in task.annotations):
            (deleted if task.updated_at.timestamp() > label.time else unknown).append(id)
    with lock:
        ledger.record(annotations, project.tracklets)
        ledger.delete(deleted)
        ledger.forget(unknown)
        ledger.save()
        homeless = [label for label in ledger.labels if label.annotation is None and label.tracklet in tasks]

    for label in homeless:
        if task := project.task(tasks[label.tracklet]):
            with lock:
                ledger.record(task.annotations, project.tracklets)  # in case the list above lacked it
                is_missing = label in ledger.labels
            if is_missing:
                made = project.annotate(tasks[label.tracklet], label)
                with lock:
                    ledger.record([made], project.tracklets)
    with lock:
        ledger.save()
