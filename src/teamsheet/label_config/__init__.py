"""Conversion to and from Label Studio's formats: rosters to XML, tracklets to tasks, and labels to results and back."""

from teamsheet.label_config.notes import Standing
from teamsheet.label_config.results import Annotation, Task, read_answer, to_annotation, to_result
from teamsheet.label_config.screen import INSTRUCTIONS, labelling_config, with_not_served_banner
from teamsheet.label_config.tasks import Remarks, media_address, media_url, task_data
from teamsheet.label_config.views import saved_views, task_filter

__all__ = [
    "INSTRUCTIONS",
    "Annotation",
    "Remarks",
    "Standing",
    "Task",
    "labelling_config",
    "media_address",
    "media_url",
    "read_answer",
    "saved_views",
    "task_data",
    "task_filter",
    "to_annotation",
    "to_result",
    "with_not_served_banner",
]
