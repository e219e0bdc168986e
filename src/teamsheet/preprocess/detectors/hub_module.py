"""A transformers detector as one torch module, from a picture's bytes to scores and boxes."""

from typing import Any

import torch
import transformers
from torch import nn

from teamsheet.appearance.networks import loading, normalise
from teamsheet.match import TeamsheetError
from teamsheet.preprocess.detectors.hub_model import Layout


class _Whole(nn.Module):
    def __init__(self, model: Any, processor: Any) -> None:
        super().__init__()
        self.model = model
        self.mean = processor.image_mean if processor.do_normalize else (0.0, 0.0, 0.0)
        self.std = processor.image_std if processor.do_normalize else (1.0, 1.0, 1.0)

    def forward(self, pictures: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        found = self.model(pixel_values=normalise(pictures, self.mean, self.std))
        # DETR has one more class, "nothing", and a softmax. Its successors score each class alone.
        has_nothing = found.logits.shape[-1] > self.model.config.num_labels
        return found.logits.softmax(-1) if has_nothing else found.logits.sigmoid(), found.pred_boxes


def load_module(name: str, size: tuple[int, int]) -> tuple[nn.Module, Layout]:
    """The model for pictures of this size, or of its own if it was trained at one size only."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with loading(name):
        model = transformers.AutoModelForObjectDetection.from_pretrained(name, trust_remote_code=False)
        processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
    classes = {label.casefold(): int(index) for index, label in model.config.id2label.items()}
    person = classes.get("person", classes.get("player"))
    if person is None:
        raise TeamsheetError(f"The detector {name} has no class called person or player.")
    if processor.size.get("height"):
        size = processor.size["width"], processor.size["height"]
    return _Whole(model, processor).eval(), Layout(size=size, person=person)
