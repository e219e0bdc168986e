"""The paper's equations, against cases worked out on paper."""

import math

import numpy as np
import pytest
import torch

from teamsheet import Loop, Settings
from teamsheet.identity.association import rnmf
from teamsheet.identity.association.iterative import associate_iteratively
from teamsheet.identity.classifiers.paper import TrackletTransformer, id_loss, triplet_loss
from teamsheet.identity.evidence import Evidence, Examples
from teamsheet.identity.features import TrackletFeatures


def test_the_model_has_the_paper_s_shape_and_size():
    model = TrackletTransformer(2048, classes=8)
    scores, features = model(torch.randn(3, 10, 2048))
    assert (len(model.encoder), len(model.queries), scores.shape, features.shape) == (16, 32, (3, 4, 8), (3, 4, 128))
    assert round(sum(p.numel() for p in model.parameters()) / 1e6) == 4


def test_only_the_four_surest_queries_are_chosen():
    model, every = TrackletTransformer(8, classes=3).eval(), []
    model.head.register_forward_hook(lambda module, inputs, output: every.append(output))
    scores, _ = model(torch.randn(1, 10, 8))
    sureness = sorted(every[0][0].softmax(1).amax(1).tolist(), reverse=True)
    assert scores[0].softmax(1).amax(1).tolist() == pytest.approx(sureness[:4])


def test_id_loss_is_the_mean_cross_entropy_of_the_queries():
    scores = torch.tensor([[[0.0, 0.0], [math.log(3), 0.0]]])  # the right class has 1/2, then 3/4
    assert id_loss(scores, torch.tensor([0])).item() == pytest.approx((math.log(2) + math.log(4 / 3)) / 2)


def test_triplet_loss_takes_each_anchor_s_hardest_pair():
    points, people = torch.tensor([[0.0], [1], [3], [7]]), torch.tensor([0, 0, 1, 1])
    margins = [1 - 3, 1 - 2, 4 - 2, 4 - 6]  # farthest of the same person, less nearest of another
    assert triplet_loss(points, people).item() == pytest.approx(np.mean(np.log1p(np.exp(margins))), rel=1e-5)


def test_similarity_adds_clipped_appearance_and_localisation():
    features = np.array([[1, 0], [0.93, math.sqrt(1 - 0.93**2)], [0, 1]])
    starts, ends = np.array([0, 1.4, 2.6]), np.array([1, 2, 3])
    boxes = np.array([[0.0, 0, 9, 10], [1, 0, 9, 10], [1, 0, 9, 10]])
    similar = rnmf.similarity(features, starts, ends, boxes, boxes)
    assert similar[0, 1] == similar[1, 0] == pytest.approx((1 - 0.07 / 0.35) + (1.43 * 0.8 - 0.43))
    assert similar[1, 2] == 0  # the same place, but 0.6 s later, and unlike
    assert similar[0, 0] == 1


def test_one_rnmf_step_and_where_the_steps_lead():
    assert rnmf.update(np.eye(1), np.array([[0.5]]), 1) == pytest.approx(0.5 * math.sqrt((1 + 1) / (0.25 + 0.5)))
    blocks, shares = np.kron(np.eye(2), np.ones((2, 2))), np.array([[0.9, 0.1], [0.4, 0.6], [0.1, 0.9], [0.5, 0.5]])
    for _ in range(500):
        shares = rnmf.update(blocks, shares, 1)
    assert shares == pytest.approx(np.kron(np.eye(2), np.ones((2, 1))), abs=0.05)


def test_iterative_association_gives_a_taken_player_s_rival_his_second_choice(original, roster):
    scores = np.full((len(original.tracklets), 13), -np.inf)
    scores[0, :2], scores[1, :2] = (5, 4), (9, 0)  # both start on frame 1
    examples = Examples.of([], roster, original.tracklets)
    chances = associate_iteratively(TrackletFeatures(original), Evidence(scores, scores), examples).chances
    assert np.argwhere(chances).tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("association", ["iterative", "rnmf"])
def test_the_paper_s_classifier_tells_team_mates_apart(original, roster, annotator, association):
    loop = Loop(original, roster, Settings().changed("paper", {"association": association, "epochs": 25}))
    taught = annotator.in_rounds()[:12]
    for tracklet in taught:
        loop.label(tracklet, annotator.true_answer(tracklet))
    rest = [t for t in original.tracklets.ids if t not in taught and len(original.boxes(t)) > 25]
    assert len(rest) >= 10
    right = np.mean([loop.prediction(tracklet).name == annotator.true_answer(tracklet) for tracklet in rest])
    assert right >= 0.75  # the kit alone would give one in six
