"""The Data Manager's saved views."""

from datetime import UTC, datetime
from typing import Any

_NEVER_SHOWN = [
    *(f"data.{name}" for name in ("clip", "note", "when", "scene")),
    *("id", "predictions_score", "predictions_results", "cancelled_annotations", "total_annotations"),
    *("inner_id", "annotations_results", "annotations_ids", "predictions_model_versions", "file_upload"),
    *(
        "storage_filename",
        "created_at",
        "updated_at",
        "updated_by",
        "avg_lead_time",
        "draft_exists",
        "total_predictions",
    ),
    "completed_at",
]
_HIDDEN_WHILE_LABELLING = [*(f"data.{name}" for name in ("tracklet", "start", "seconds", "review")), "annotators"]
_WIDTHS = {"strip": 130, "player": 170, "sure": 110, "tracklet": 130, "start": 110, "seconds": 130, "review": 460}
"""Of the columns of a task's data, in pixels."""


def task_filter(column: str, operator: str, value: int | list[int] | datetime) -> dict[str, Any]:
    """A Data Manager filter on one column. It can compare a number or a time, or test whether text is empty."""
    kind = "String" if operator == "empty" else "Datetime" if isinstance(value, datetime) else "Number"
    written = value.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ") if isinstance(value, datetime) else value
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": kind, "value": written}


def saved_views() -> list[dict[str, Any]]:
    """The Data Manager's tabs.

    The first must have no filter, or "Label All Tasks" would follow the filter instead of the backend's questions.
    """
    unlabelled, in_conflict = task_filter("total_annotations", "equal", 0), task_filter("data.review", "empty", False)
    return [
        _view("All", [], []),
        _view("Least sure", [unlabelled], ["tasks:data.sure"]),
        _view("Conflicts", [in_conflict], ["-tasks:data.review"], shows_review=True),
        _view("By player", [], ["tasks:data.player"]),
    ]


def _view(title: str, filters: list[dict[str, Any]], ordering: list[str], shows_review: bool = False) -> dict[str, Any]:
    hidden = {
        "explore": _NEVER_SHOWN + ["data.start", "data.seconds"] * shows_review + ["data.review"] * (not shows_review),
        "labeling": _NEVER_SHOWN + _HIDDEN_WHILE_LABELLING,
    }
    return {
        "title": title,
        "type": "list",
        "target": "tasks",
        "filters": {"conjunction": "and", "items": filters},
        "ordering": ordering,
        "hiddenColumns": {mode: [f"tasks:{name}" for name in names] for mode, names in hidden.items()},
        "columnsWidth": {f"tasks:data.{name}": width for name, width in _WIDTHS.items()},
        "columnsDisplayType": {f"tasks:data.{name}": "Number" for name in ("sure", "tracklet", "start", "seconds")},
    }
