import numpy as np
import pytest

from teamsheet.tracking.frame_detections import FrameDetections
from teamsheet.tracking.link_odds import motion_iou
from teamsheet.tracking.linking import link
from teamsheet.tracking.smoothing import LinkedDetections, fit_boxes
from teamsheet.tracking.sort import cut_overlaps, link_by_sort
from teamsheet.video import Motion

RED, BLUE = np.eye(2)


def detections(*frames):
    """Each frame is a list of (left, colours)."""
    return [
        FrameDetections(
            index,
            np.array([[left, 100.0, 40, 100] for left, _ in people]).reshape(-1, 4),
            np.ones(len(people)),
            np.zeros(len(people), int),
            np.array([colours for _, colours in people]).reshape(-1, 2),
        )
        for index, people in enumerate(frames)
    ]


def moving(pixels):
    return Motion(np.full((30, 60, 2), (pixels, 0), np.float32), 16, np.array([1.0, 0, 0]))


def linked(seen, pixels=0):
    return link(seen, [moving(pixels)] * len(seen), np.arange(len(seen)) / 5, certainty=0.9).tolist()


def test_motion_vectors_carry_a_box_past_a_team_mate():
    assert linked(detections([(100, RED), (180, RED)], [(180, RED), (260, RED)]), pixels=80) == [0, 1, 0, 1]


def test_a_missed_detection_does_not_end_a_tracklet():
    assert linked(detections([(100, RED)], [], [(100, RED)])) == [0, 0]


def test_team_mates_who_meet_are_cut_but_opponents_are_not():
    def meeting(other):
        return linked(detections([(100, RED), (120, other)], [(109, RED), (111, other)]))

    assert meeting(RED) == [0, 1, 2, 3]
    assert meeting(BLUE) == [0, 1, 0, 1]


def test_motion_iou_is_iou_for_the_same_motion_and_less_for_another():
    box, half, still = np.array([[0.0, 0, 30, 10]]), np.array([[10.0, 0, 30, 10]] * 2), np.zeros((1, 2))
    assert motion_iou(box, still, half, np.array([[0.0, 0], [3, 0]]))[0] == pytest.approx([0.5, 0.5 * np.exp(-0.5)])


def test_sort_learns_a_speed_that_plain_overlap_would_lose():
    lefts = np.cumsum([0, 10, 15, 20, 24, 26, 28, 30])
    assert set(link_by_sort(detections(*[[(left, RED)] for left in lefts]))) == {0}


def test_the_papers_rule_cuts_both_tracklets_above_half_overlap():
    seen = detections(*[[(100, RED), (left, RED)] for left in (150, 114, 113, 150)])  # IoU 0, 0.48, 0.51, 0
    assert cut_overlaps(np.array([0, 1] * 4), seen, 0.5).reshape(4, 2).T.tolist() == [[0, 0, 1, 1], [2, 2, 3, 3]]


def test_boxes_between_detections_follow_the_vectors():
    boxes, motions = np.array([[0.0, 100, 40, 100], [20, 100, 40, 100]]), [moving(p) for p in (0, 10, 10, 0, 0, 5)]
    fitted = fit_boxes(
        LinkedDetections(np.zeros(2, int), np.array([0, 4]), boxes, np.array([[0, 5]])),
        motions,
        np.arange(6) / 25,
        True,
    )
    assert fitted.boxes[:, 0] == pytest.approx([0, 10, 20, 20, 20, 25], abs=0.01)
    assert fitted.detected.tolist() == [True, False, False, False, True, False]
