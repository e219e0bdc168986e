"""The teacher of masks: SAM 2.1 tiny, prompted with boxes."""

import threading

import numpy as np
import torch
import transformers
from torch.nn import functional
from transformers import Sam2Model, Sam2Processor

from teamsheet.appearance.hub import MASK_TEACHER, REVISIONS, from_hub
from teamsheet.appearance.networks import best_device, mixed_precision
from teamsheet.match.arrays import Bools, Floats, Picture


class Sam:
    def __init__(self) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        revision = REVISIONS[MASK_TEACHER]
        self._processor = from_hub(MASK_TEACHER, lambda: Sam2Processor.from_pretrained(MASK_TEACHER, revision=revision))
        self._model = from_hub(MASK_TEACHER, lambda: Sam2Model.from_pretrained(MASK_TEACHER, revision=revision))
        self._model = self._model.to(best_device())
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
