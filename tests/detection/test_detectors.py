import os
import socket
import subprocess
import sys
from multiprocessing.pool import ThreadPool
from types import ModuleType, SimpleNamespace

import cv2
import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
from torchvision.models import detection

from teamsheet import Settings, TeamsheetError
from teamsheet.base.boxes import iou
from teamsheet.detection import Detections, load_detector
from teamsheet.detection.crowds import look_closer
from teamsheet.detection.detections import SURE_SCORE
from teamsheet.detection.hub_model import HubModel
from teamsheet.detection.hub_module import load_module
from teamsheet.detection.mot_file import MotFile
from teamsheet.detection.scales import ScaledTeacher
from teamsheet.detection.spot_checks import SpotCheckedDetector
from teamsheet.detection.student.network import Network
from teamsheet.detection.tiles import Tiled, choose_grid
from teamsheet.evaluation.drawing import draw_pitch, draw_player
from teamsheet.runtime import inference
from tests.support.commands import wait_until


def test_detr_finds_the_same_people_through_openvino_in_8_bits_and_through_torch():
    picture = draw_pitch(np.random.default_rng(0))[:540, :960].copy()
    for n in range(6):
        draw_player(picture, np.array([60 + 140 * n, 200 + 35 * (n % 3), 29.4, 70]), ("Red", "Blue")[n % 2], n + 1, n)
    fast = load_detector(Settings().detector, (960, 540), eight_bits=True)
    module, _, facts = load_module(Settings().detector, (1280, 720))
    found, expected = fast(picture, 1), HubModel(inference.OnTorch(module, "cpu"), **facts)(picture, 1)
    sure = expected.boxes[expected.scores > 0.9]
    assert len(sure) > 0
    assert iou(sure[:, None], found.boxes).max(axis=1).min() > 0.8
    smaller = fast.for_pictures((960, 540), 960 * 540)
    assert (smaller.network, smaller.size) == (fast.network, [960, 540])
    assert np.median(iou(sure[:, None], smaller(picture, 1).boxes).max(axis=1)) > 0.6


IMPORT_OPENVINO = """
import sys

def refuse(event, arguments):
    if event.startswith("socket."):
        raise OSError("This test sends nothing, even if it fails.")

sys.addaudithook(refuse)
import teamsheet.runtime.inference
import openvino
print([name for name, module in sys.modules.items() if module and name.startswith("openvino_telemetry")])
"""


def test_openvino_s_telemetry_is_never_loaded(tmp_path):
    env = os.environ | {"HOME": str(tmp_path)}  # where the telemetry would keep its files
    assert subprocess.check_output([sys.executable, "-c", IMPORT_OPENVINO], text=True, env=env).strip() == "[]"


def test_cached_models_load_with_no_connection_and_without_setting_the_hub_offline(monkeypatch):
    """That setting is for the whole process, so it would stop another thread's download."""
    attempts, assigned = [], []

    def load():
        load_module(Settings().detector, (64, 64))
        Network(2, pretrained=True)

    def refuse(*address, **_):
        attempts.append(address)  # in case another thread makes the attempt
        pytest.fail(f"A connection was tried: {address}")

    class Watched(ModuleType):
        def __setattr__(self, name, value):
            assigned.append(name)
            super().__setattr__(name, value)

    load()  # so that both are in the cache
    huggingface_hub.close_session()  # a download leaves its connection open
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.constants, "__class__", Watched)
    load()
    assert attempts == []
    assert "HF_HUB_OFFLINE" not in assigned


def test_a_model_s_centres_and_shares_become_boxes_in_the_picture_s_pixels():
    scores, boxes = np.eye(3)[None], np.array([[[0.5, 0.5, 0.1, 0.2], [0.25, 0.75, 0.02, 0.04], [0.8, 0.2, 0.2, 0.2]]])
    model = HubModel(lambda _: [scores, boxes], [8, 8], ["person", "sports ball", "car"], scores_alone=False)
    found = model(np.zeros((100, 200, 3), np.uint8), 1)
    assert found.boxes == pytest.approx(np.array([[90, 40, 20, 20]]))
    assert found.balls == pytest.approx(np.array([[48, 73, 4, 4, 1]]))


def test_faster_rcnn_loads_from_a_checkpoint(tmp_path):
    torch.manual_seed(0)  # some random weights give no usable box
    weights = detection.fasterrcnn_resnet50_fpn(weights_backbone=None).state_dict()
    weights["roi_heads.box_predictor.cls_score.bias"][1] = 50  # everything is a person
    torch.save({"model": weights}, tmp_path / "frcnn.pth")
    detector, corners = load_detector(str(tmp_path / "frcnn.pth"), (480, 60)), []
    detector._model.register_forward_hook(lambda module, inputs, output: corners.extend(output[0]["boxes"].tolist()))
    found = detector(np.zeros((60, 480, 3), np.uint8), 1)
    assert len(found.boxes) > 0
    for left, top, width, height in found.boxes:
        assert pytest.approx([left, top, left + width, top + height], abs=0.01) in corners


def test_a_folder_without_a_model_is_named_in_the_error(tmp_path):
    with pytest.raises(TeamsheetError, match=f"{tmp_path} could not be loaded"):
        load_detector(str(tmp_path), (960, 540))


def tiny(kind):
    labels = {"id2label": {0: "person", 1: "sports ball"}, "num_queries": 10, "decoder_layers": 2}
    if kind == "rf-detr":
        backbone = transformers.RfDetrDinov2Config(
            hidden_size=32,
            num_hidden_layers=2,
            num_attention_heads=2,
            out_indices=[1, 2],
            image_size=128,
            patch_size=16,
            num_windows=2,
        )
        return transformers.RfDetrConfig(backbone_config=backbone, **labels), transformers.RfDetrImageProcessor
    config = transformers.DFineConfig if kind == "d-fine" else transformers.RTDetrConfig
    backbone = transformers.RTDetrResNetConfig(
        embedding_size=8, hidden_sizes=[8, 16, 16, 16], depths=[1] * 4, out_indices=[2, 3, 4]
    )
    return config(backbone_config=backbone, encoder_in_channels=[16] * 3, **labels), transformers.RTDetrImageProcessor


@pytest.mark.parametrize("kind", ["d-fine", "rt-detr", "rf-detr"])
def test_other_transformers_detectors_load_from_a_folder(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (config, processor), _ = tiny(kind), torch.manual_seed(0)
    model = transformers.AutoModelForObjectDetection.from_config(config)
    for name, bias in model.named_parameters():
        if "class_embed" in name and name.endswith("bias"):
            bias.data[:] = torch.tensor([9.0, -9.0])  # everything is a person
    model.save_pretrained(tmp_path / kind)
    processor(size={"height": 128, "width": 128}).save_pretrained(tmp_path / kind)

    detector = load_detector(str(tmp_path / kind), (640, 360))
    found = detector(np.random.default_rng(0).integers(0, 255, (360, 640, 3), np.uint8), 1)
    assert (detector.size, detector.scores_alone, len(found.balls)) == ([128, 128], True, 0)
    assert len(found.boxes) > 0
    assert found.scores.min() > 0.99


class Double(torch.nn.Module):
    def forward(self, numbers):
        self.batch = len(numbers)
        return (2 * numbers,)


def call_while_busy(network, arrays):
    """Make a call for each array, so that all are waiting when the network becomes free. Return the finished calls."""
    with ThreadPool(len(arrays)) as pool:  # unlike an executor, it does not wait for a call that hangs
        with network._busy:
            calls = [pool.apply_async(network, ([array],)) for array in arrays]
            wait_until(lambda: len(network._waiting) == len(arrays))
        wait_until(lambda: all(call.ready() for call in calls), seconds=10)
    return calls


def test_calls_from_several_threads_get_their_own_part_of_a_batch():
    network = inference.OnTorch(module := Double(), "cpu")
    calls = call_while_busy(network, [np.full((1, 2), n, np.float32) for n in range(8)])
    assert [call.get()[0].tolist() for call in calls] == [[[2 * n, 2 * n]] for n in range(8)]
    assert module.batch == 8


def test_calls_of_different_sizes_are_batched_apart():
    widths = (2, 3, 2)
    calls = call_while_busy(inference.OnTorch(Double(), "cpu"), [np.ones((1, width), np.float32) for width in widths])
    assert [call.get()[0].tolist() for call in calls] == [[[2] * width] for width in widths]


def test_if_a_batch_fails_each_call_gets_the_error_and_the_next_works():
    network = inference.OnTorch(Double(), "cpu")
    for call in call_while_busy(network, [np.full((1, 2), "text")] * 3):
        with pytest.raises(TypeError, match="convert"):
            call.get()
    assert network([np.ones((1, 2), np.float32)])[0].tolist() == [[2, 2]]


def blobs(picture, frame):
    """A detector that finds white rectangles, unless they are under a fortieth of its picture's height."""
    boxes = cv2.connectedComponentsWithStats(np.ascontiguousarray(picture[..., 0]))[2][1:, :4].astype(float)
    boxes = boxes[boxes[:, 3] > picture.shape[0] / 40]
    return Detections.tidy(boxes, np.ones(len(boxes)), picture)


def with_people(size, boxes):
    picture = np.zeros((size[1], size[0], 3), np.uint8)
    for left, top, width, height in boxes:
        picture[top : top + height, left : left + width] = 255
    return picture


def test_tiles_find_small_people_once_each_even_on_a_seam():
    people = [[left, 300 + left // 4, 20, 36] for left in range(10, 2980, 37)]
    picture = with_people((3000, 1700), people)
    grid = choose_grid([picture], lambda grid: Tiled(blobs, grid))
    assert (len(blobs(picture, 1).boxes), grid) == (0, (3, 2))
    assert sorted(Tiled(blobs, grid)(picture, 1).boxes.tolist()) == people


def test_large_people_need_no_tiles():
    assert choose_grid([with_people((3000, 1700), [[500, 500, 100, 300]])], lambda grid: Tiled(blobs, grid)) == (1, 1)


@pytest.mark.parametrize("by_student", [False, True])
def test_a_crowd_is_searched_again_and_the_rest_of_the_picture_is_not(by_student):
    crowd, alone = [[600.0 + 14 * n, 300, 30, 70] for n in range(4)], [50.0, 50, 40, 90]
    picture = with_people((1280, 720), [[640, 330, 6, 12], [100, 600, 6, 12]])

    def detector(part, frame=None, motion=None):
        return Detections.tidy(np.array([*crowd, alone]), np.ones(5), part) if part is picture else blobs(part, frame)

    models = (
        (None, SimpleNamespace(detect=detector)) if by_student else (ScaledTeacher([detector], looks_closer=True), None)
    )
    found = SpotCheckedDetector(*models, looks_closer=True)(picture, 1, None)
    assert sorted(found.boxes[found.scores > SURE_SCORE].tolist()) == [alone, [640, 330, 6, 12]]
    assert sorted(found.boxes[found.scores <= SURE_SCORE].tolist()) == crowd


@pytest.mark.parametrize(("apart", "searches"), [(80, 1), (200, 0)], ids=["in one half", "spread out"])
def test_small_players_who_fit_in_one_window_are_searched_again_whatever_the_bench_does(apart, searches):
    players = np.array([[60.0 + apart * n, 300 + 20 * n, 30, 70] for n in range(6)])
    bench, parts = np.array([[900.0 + 20 * n, 250, 15, 25] for n in range(7)]), []
    picture = with_people((1280, 720), [[240, 380, 6, 12], [1000, 380, 6, 12]])
    found = Detections.tidy(np.r_[players, bench], np.ones(13), picture)
    closer = look_closer(found, picture, lambda part: parts.append(part) or blobs(part, 1), has_queries=True)
    assert len(parts) == searches == ([240, 380, 6, 12] in closer.boxes.tolist())
    assert all(box in closer.boxes[closer.scores > SURE_SCORE].tolist() for box in bench.tolist())


@pytest.mark.parametrize("scores", [(0.99, 0.9, 0.4), (0.9, 0.5, 0.1), (90, 50, 10)], ids=["DETR", "YOLO", "per cent"])
def test_a_box_file_s_scores_mean_the_same_on_any_scale(tmp_path, scores):
    (tmp_path / "a.txt").write_text(
        "".join(f"1,-1,{50 * n},10,20,40,{s}\n" for n, s in enumerate([scores[0], *scores]))
    )
    found = MotFile.read(tmp_path / "a.txt", frames=1, size=(300, 100))(np.zeros((100, 300, 3), np.uint8), 1)
    assert (found.scores > 0.85).tolist() == [True] * 3
