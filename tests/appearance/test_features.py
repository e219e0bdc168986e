import numpy as np
import pytest
import timm
import torch

from teamsheet import TeamsheetError
from teamsheet.appearance import Whitening, describe_colours
from teamsheet.appearance.backbone import Backbone
from teamsheet.appearance.extent import body_extents
from teamsheet.base.arrays import unit
from teamsheet.base.cutouts import Cutout
from teamsheet.evaluation.drawing import draw_player

BOX = np.array([60.0, 40, 42, 100])


def cutout(number, background):
    picture = np.full((200, 200, 3), background, np.uint8)
    draw_player(picture, BOX, "Red", number, stride=0)
    return Cutout.of(picture, BOX)


def test_colours_follow_the_player_and_not_the_background():
    on_grass, on_boards, mate = describe_colours(
        [cutout(1, (60, 140, 60)), cutout(1, (90, 90, 200)), cutout(2, (60, 140, 60))]
    )
    assert on_grass @ on_boards > on_grass @ mate


def test_a_box_that_the_picture_cuts_off_is_compared_with_the_same_part_of_a_whole_body():
    picture = np.full((200, 200, 3), (60, 140, 60), np.uint8)
    draw_player(picture, BOX, "Red", 1, stride=0)
    half = np.array([60.0, 40, 42, 50])
    extents = body_extents(np.array([half]), 90, np.empty((0, 4)))
    (whole,), part = describe_colours([Cutout.of(picture, BOX)]), [Cutout.of(picture[:90], half)]
    (as_part,), (as_whole,) = describe_colours(part, extents), describe_colours(part)
    shown = np.isfinite(as_part)
    assert shown.reshape(8, -1).all(axis=1).tolist() == [True] * 4 + [False] * 4
    assert unit(as_part[shown]) @ unit(whole[shown]) > 0.9 > unit(as_whole[shown]) @ unit(whole[shown])


def test_a_score_graphic_is_not_a_part_of_the_person_behind_it():
    picture, graphic = np.full((200, 200, 3), (60, 140, 60), np.uint8), np.array([[0, 60, 80, 30]])
    draw_player(picture, BOX, "Red", 1, stride=0)
    clear = describe_colours([Cutout.of(picture, BOX)])[0]
    picture[60:90, 62:80] = 255, 0, 255
    known, unknown = describe_colours([Cutout.of(picture, BOX, graphic), Cutout.of(picture, BOX)])
    assert known @ clear > 0.97 > unknown @ clear


def test_whitening_brings_out_what_tells_people_apart():
    random, people = np.random.default_rng(0), np.repeat(np.arange(10), 30)
    features = 0.1 * random.normal(size=(300, 12))
    features[:, :6] += random.normal(size=(10, 6))[people]
    features[:, 6:] += 3 * random.normal(size=(300, 6))  # pose and light

    def accuracy(points):
        return np.mean(people[(unit(points) @ unit(points).T - 2 * np.eye(300)).argmax(axis=1)] == people)

    assert accuracy(Whitening.fit(features, people)(features)) > 0.9 > 0.6 > accuracy(features)


def test_a_market_1501_checkpoint_loads_with_its_stride_and_neck(tmp_path):
    trunk = timm.create_model("resnet50", num_classes=0).state_dict()
    neck = torch.nn.BatchNorm1d(2048).state_dict() | {"bias": torch.full([2048], 100.0)}
    weights = {f"base.{k}": v for k, v in trunk.items()} | {f"bottleneck.{k}": v for k, v in neck.items()}
    torch.save(weights | {"classifier.weight": torch.zeros(751, 2048)}, tmp_path / "market.pth")

    backbone = Backbone.load(str(tmp_path / "market.pth")).cpu()
    assert torch.equal(backbone.trunk.conv1.weight, trunk["conv1.weight"])
    assert backbone.trunk.forward_features(torch.zeros(1, 3, 256, 128)).shape[2:] == (16, 8)
    assert backbone(torch.zeros(1, 256, 128, 3, dtype=torch.uint8)).min() >= 100


def test_a_checkpoint_with_code_in_it_is_not_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"weights": Touch()}, tmp_path / "theirs.pth")
    with pytest.raises(TeamsheetError, match="more than tensors"):
        Backbone.load(str(tmp_path / "theirs.pth"))
    assert not (tmp_path / "ran").exists()
