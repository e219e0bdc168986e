"""Answers as Label Studio's results and annotations, and back."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel

from teamsheet.match import SKIPPED, Label

CONTROL = "player"
PICTURE = "strip"
_SAME_MOMENT = timedelta(milliseconds=10)
"""Label Studio reads its clock twice for a new annotation, microseconds apart. No request is this quick."""


def to_result(answer: str) -> list[dict[str, Any]]:
    return [{"from_name": CONTROL, "to_name": PICTURE, "type": "choices", "value": {"choices": [answer]}}]


def read_answer(result: Iterable[Mapping[str, Any]] | None) -> str:
    """A result that chooses nobody is a skip."""
    chosen = [part["value"].get("choices") for part in result or () if part.get("from_name") == CONTROL]
    return str(chosen[0][0]) if chosen and chosen[0] else SKIPPED


def to_annotation(label: Label) -> dict[str, Any]:
    """A label as it is imported with its task."""
    skipped = label.answer == SKIPPED
    return {"result": [] if skipped else to_result(label.answer), "was_cancelled": skipped}


class Annotation(BaseModel, frozen=True):
    """The fields of Label Studio's annotation that matter here, as webhooks and task lists both have them."""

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
        """Who gave the answer. Update leaves `completed_by` as it was, whoever presses it."""
        return self.updated_by if self.updated_by and self.was_edited else self.completed_by

    @property
    def was_edited(self) -> bool:
        return self.updated_at > self.created_at + _SAME_MOMENT

    @property
    def is_bulk_accept(self) -> bool:
        """A submit from the screen has a parent prediction too, but also a lead time.

        Once that prediction is deleted, the sign is that nobody saved it and that no import marked it as truth.
        """
        from_prediction = self.parent_prediction is not None or (self.updated_by is None and not self.ground_truth)
        return from_prediction and self.lead_time is None and not self.was_edited


class Task(BaseModel, frozen=True):
    id: int
    updated_at: datetime
    """Making, changing or deleting one of its annotations or predictions moves it on."""
    annotations: list[Annotation] = []

    @property
    def version(self) -> float:
        return self.updated_at.timestamp()
