"""The teacher of masks: SAM 2.1 tiny, prompted with boxes."""

import threading

import numpy as np
import torch
from torch.nn import functional
from transformers import Sam2Model, Sam2Processor

from teamsheet.base.arrays import Bools, Floats, Picture
from teamsheet.runtime.hub import MASK_TEACHER, load_transformers
from teamsheet.runtime.pytorch import best_device, mixed_precision


class Sam:
    def __init__(self) -> None:
        self._processor = load_transformers(Sam2Processor, MASK_TEACHER)
        self._model = load_transformers(Sam2Model, MASK_TEACHER).to(best_device())
        self._turn = threading.Lock()
        """Threads take turns, since a single picture already uses all cores and much memory."""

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
