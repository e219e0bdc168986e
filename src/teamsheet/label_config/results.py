"""Converting answers to Label Studio's results and annotations, and back."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel

from teamsheet.match import SKIPPED, Label

CONTROL = "player"
PICTURE = "strip"
"""The names, in the labelling config, of the Choices tag and of the Image tag that it refers to."""
_SAME_MOMENT = timedelta(milliseconds=10)
"""An annotation whose `updated_at` is within this of its `created_at` has not been edited.

Label Studio sets the two microseconds apart on a new annotation, and no edit can follow this quickly.
"""


def to_result(answer: str) -> list[dict[str, Any]]:
    return [{"from_name": CONTROL, "to_name": PICTURE, "type": "choices", "value": {"choices": [answer]}}]


def read_answer(result: Iterable[Mapping[str, Any]] | None) -> str:
    """The answer that a result chooses, or SKIPPED if it chooses none."""
    chosen = [part["value"].get("choices") for part in result or () if part.get("from_name") == CONTROL]
    return str(chosen[0][0]) if chosen and chosen[0] else SKIPPED


def to_annotation(label: Label) -> dict[str, Any]:
    """A label in the form in which Label Studio takes an uploaded annotation."""
    skipped = label.answer == SKIPPED
    return {"result": [] if skipped else to_result(label.answer), "was_cancelled": skipped}


class Annotation(BaseModel, frozen=True):
    """The fields of a Label Studio annotation that teamsheet uses. Webhooks and task lists both have them."""

    id: int
    task: int
    result: list[dict[str, Any]] | None = None
    was_cancelled: bool = False
    ground_truth: bool = False
    completed_by: int | None = None
    updated_by: int | None = None
    created_at: datetime
    updated_at: datetime
    lead_time: float | None = None
    parent_prediction: int | None = None

    @property
    def answer(self) -> str:
        return SKIPPED if self.was_cancelled else read_answer(self.result)

    @property
    def version(self) -> float:
        return self.updated_at.timestamp()

    @property
    def author(self) -> int | None:
        """The user who gave the current answer. An edit by another user does not change `completed_by`."""
        return self.updated_by if self.updated_by and self.was_edited else self.completed_by

    @property
    def was_edited(self) -> bool:
        return self.updated_at > self.created_at + _SAME_MOMENT

    @property
    def is_bulk_accept(self) -> bool:
        """Whether it was made by accepting predictions in bulk.

        Such an annotation has a parent prediction and no lead time, while a submit from the screen has both. If that
        prediction has been deleted, it is recognised by having neither `updated_by`, which saving sets, nor
        `ground_truth`, which importing sets.
        """
        from_prediction = self.parent_prediction is not None or (self.updated_by is None and not self.ground_truth)
        return from_prediction and self.lead_time is None and not self.was_edited


class Task(BaseModel, frozen=True):
    id: int
    updated_at: datetime
    """It advances whenever one of the task's annotations or predictions is created, changed or deleted."""
    annotations: list[Annotation] = []

    @property
    def version(self) -> float:
        return self.updated_at.timestamp()
