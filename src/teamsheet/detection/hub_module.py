"""A transformers detector as one torch module, from a picture's bytes to scores and boxes."""

from typing import Any

import numpy as np
import torch
import transformers
from torch import nn

from teamsheet.base.arrays import Picture
from teamsheet.base.errors import TeamsheetError
from teamsheet.runtime.hub import load_transformers
from teamsheet.runtime.pytorch import normalise


class _Whole(nn.Module):
    def __init__(self, model: Any, processor: Any, scores_alone: bool) -> None:
        super().__init__()
        self.model, self.scores_alone = model, scores_alone
        self.mean = processor.image_mean if processor.do_normalize else (0.0, 0.0, 0.0)
        self.std = processor.image_std if processor.do_normalize else (1.0, 1.0, 1.0)

    def forward(self, pictures: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        found = self.model(pixel_values=normalise(pictures, self.mean, self.std))
        return found.logits.sigmoid() if self.scores_alone else found.logits.softmax(-1)[..., :-1], found.pred_boxes


def load_module(name: str, size: tuple[int, int]) -> tuple[nn.Module, list[Picture], dict[str, Any]]:
    """Return the module, an example input, and the facts that `HubModel` needs.

    The input has the given size, unless the model was trained at one fixed size.
    """
    model = load_transformers(transformers.AutoModelForObjectDetection, name)
    processor = load_transformers(transformers.AutoImageProcessor, name)
    if processor.size.get("height"):
        size = processor.size["width"], processor.size["height"]
    example = np.zeros((1, size[1], size[0], 3), np.uint8)
    with torch.no_grad():
        outputs = model(pixel_values=normalise(torch.tensor(example))).logits.shape[-1]
    scores_alone = outputs <= model.config.num_labels  # DETR has an extra output for "no object"
    classes = [model.config.id2label.get(index, "").casefold() for index in range(outputs - (not scores_alone))]
    if not {"person", "player"} & set(classes):
        raise TeamsheetError(f"The detector {name} has no class called person or player.")
    facts = {"size": list(size), "classes": classes, "scores_alone": scores_alone}
    return _Whole(model, processor, scores_alone).eval(), [example], facts
