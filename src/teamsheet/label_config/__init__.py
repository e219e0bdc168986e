"""Label Studio's dialect: roster to XML, tracklet to task, result to label and back."""

from teamsheet.label_config.results import Annotation, read_answer, to_annotation, to_result
from teamsheet.label_config.screen import INSTRUCTIONS, labelling_config
from teamsheet.label_config.tasks import media_url, screen_note, task_data

__all__ = [
    "INSTRUCTIONS",
    "Annotation",
    "labelling_config",
    "media_url",
    "read_answer",
    "screen_note",
    "task_data",
    "to_annotation",
    "to_result",
]
