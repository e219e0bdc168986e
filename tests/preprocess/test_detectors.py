import subprocess
import sys

import numpy as np
import pytest
import torch
from torchvision.models import detection

from teamsheet import Settings, TeamsheetError
from teamsheet.match.boxes import iou
from teamsheet.preprocess.detectors import load_detector, runtime
from teamsheet.preprocess.detectors.hub_model import HubModel
from teamsheet.preprocess.detectors.hub_module import load_module
from teamsheet.video import Footage, to_picture


def test_detr_finds_the_same_people_through_openvino_and_torch(short):
    picture = to_picture(next(Footage.open([short.video]).frames(1, 1))[0])
    fast = load_detector(Settings().detector, (960, 540))
    module, layout = load_module(Settings().detector, (1280, 720))
    found, expected = fast(picture, 1), HubModel(runtime.on_torch(module, "cpu"), layout)(picture, 1)
    sure = expected.boxes[expected.scores > 0.9]
    assert len(sure) > 0
    assert iou(sure[:, None], found.boxes).max(axis=1).min() > 0.8


def test_openvino_s_telemetry_is_never_loaded():
    script = "import sys, teamsheet.preprocess; print([m for m in sys.modules if 'openvino_telemetry.' in m])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_faster_rcnn_loads_from_a_checkpoint(tmp_path):
    weights = detection.fasterrcnn_resnet50_fpn(weights_backbone=None).state_dict()
    weights["roi_heads.box_predictor.cls_score.bias"][1] = 50  # everything is a person
    torch.save({"model": weights}, tmp_path / "frcnn.pth")
    found = load_detector(str(tmp_path / "frcnn.pth"), (480, 60))(np.zeros((60, 480, 3), np.uint8), 1)
    assert len(found.boxes) > 0
    assert (found.boxes[:, :2] + found.boxes[:, 2:] <= (480.01, 60.01)).all()


def test_a_folder_without_a_model_is_named_in_the_error(tmp_path):
    with pytest.raises(TeamsheetError, match=f"{tmp_path} could not be loaded"):
        load_detector(str(tmp_path), (960, 540))
