"""Bringing the folder's labels into step with Label Studio's annotations, since webhooks get lost."""

import threading
from contextlib import AbstractContextManager

from teamsheet.ml_backend.ledger import Ledger
from teamsheet.ml_backend.project import Project


def reconcile(project: Project, ledger: Ledger, lock: AbstractContextManager[object] | None = None) -> None:
    """A label goes only if Label Studio confirms that its annotation is deleted and its task is not.

    So an empty or partial reply erases nothing. `lock` guards the ledger, and is not held while waiting.
    """
    lock = lock or threading.Lock()
    with lock:
        before = [label for label in ledger.labels if label.annotation is not None]
    annotations = project.annotations()
    present = {annotation.id for annotation in annotations}
    tasks = {tracklet: task for task, tracklet in project.tracklets.items()}
    deleted = [
        label.annotation
        for label in before
        if label.annotation is not None
        and label.annotation not in present
        and label.tracklet in tasks
        and project.is_gone("annotations", label.annotation)
        and not project.is_gone("tasks", tasks[label.tracklet])
    ]
    with lock:
        ledger.record(annotations, project.tracklets)
        ledger.delete(deleted)
        ledger.save()
