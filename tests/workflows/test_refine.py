from dataclasses import replace

import numpy as np
import pytest
import torch

from teamsheet import Loop, Roster, Settings, TeamsheetError
from teamsheet.appearance.backbone import Backbone
from teamsheet.preprocess import preprocess
from teamsheet.workflows.refining import refine


def test_refine_trains_the_backbone_and_lapses_with_the_labels(short, tmp_path, monkeypatch):
    match = preprocess([short.video], tmp_path, Settings(crops_per_tracklet=2), short.detections)
    with pytest.raises(TeamsheetError, match="no labels"):
        refine(match, Settings())
    loop = Loop(match, match.adopt_roster(Roster.placeholders(4)))
    for tracklet, player in zip(loop.suggest(4), loop.roster.ids, strict=True):
        loop.label(tracklet, player)
    match.write_labels(loop.labels)

    backbone = Backbone.load("resnet50.a1_in1k")
    before = backbone.trunk.conv1.weight.detach().clone()
    monkeypatch.setattr(Backbone, "load", lambda name: backbone)
    losses = refine(match, Settings(epochs=12))
    assert np.mean(losses[-3:]) < 0.6 * losses[0]
    assert not torch.equal(backbone.trunk.conv1.weight, before)
    assert match.read_naming() is not None

    match.write_labels([replace(loop.labels[0], answer="other"), *loop.labels[1:]])
    assert match.read_naming() is None
