"""The paper's detector: torchvision's Faster R-CNN with a ResNet-50 backbone, trained on COCO."""

from pathlib import Path

import torch
from torchvision.models import detection, get_model

from teamsheet.base.arrays import Picture
from teamsheet.detection.detections import Detections
from teamsheet.runtime.hub import loading
from teamsheet.runtime.pytorch import best_device, read_weights

PERSON = 1
_COCO_CLASSES = 91
"""The number of classes in torchvision's COCO models, including the background."""


class FasterRcnn:
    def __init__(self, name: str) -> None:
        """Load a model by its torchvision name, or from a file with the weights of `fasterrcnn_resnet50_fpn`."""
        with loading(name):
            if Path(name).is_file():
                weights = read_weights(Path(name))
                classes = len(weights.get("roi_heads.box_predictor.cls_score.bias", range(_COCO_CLASSES)))
                model = detection.fasterrcnn_resnet50_fpn(weights_backbone=None, num_classes=classes)
                model.load_state_dict(weights)
            else:
                model = get_model(name, weights="DEFAULT")
        self._model = model.eval().to(best_device())

    @torch.inference_mode()
    def __call__(self, picture: Picture, frame: int) -> Detections:
        (found,) = self._model([torch.tensor(picture, device=best_device()).permute(2, 0, 1) / 255])
        people = found["labels"] == PERSON
        boxes = found["boxes"][people].cpu().numpy()
        boxes[:, 2:] -= boxes[:, :2]
        return Detections.tidy(boxes, found["scores"][people].cpu().numpy(), picture)
