"""The teacher of masks: SAM 2.1 tiny, prompted with boxes."""

import threading

import numpy as np
import torch
import transformers
from torch.nn import functional

from teamsheet.appearance.networks import best_device, from_hub, mixed_precision
from teamsheet.match.arrays import Bools, Floats, Picture

NAME = "facebook/sam2.1-hiera-tiny"


class Sam:
    def __init__(self) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._processor = from_hub(NAME, lambda: transformers.Sam2Processor.from_pretrained(NAME))
        self._model = from_hub(NAME, lambda: transformers.Sam2Model.from_pretrained(NAME)).to(best_device())
        self._turn = threading.Lock()
        """One picture takes all cores, and much memory."""

    @torch.inference_mode()
    def __call__(self, picture: Picture, boxes: Floats) -> list[Bools]:
        """A mask of the picture's size for each box."""
        corners = np.concatenate([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]], axis=1).tolist()
        inputs = self._processor(images=picture, input_boxes=[corners], return_tensors="pt").to(best_device())
        with self._turn, mixed_precision():
            logits = self._model(**inputs, multimask_output=False).pred_masks[0].float()
        return [
            (functional.interpolate(each[None], picture.shape[:2], mode="bilinear")[0, 0] > 0).cpu().numpy()
            for each in logits
        ]
