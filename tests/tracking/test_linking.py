import numpy as np
import pytest

from teamsheet.tracking.duplicates import are_duplicates
from teamsheet.tracking.frame_detections import FrameDetections
from teamsheet.tracking.link_odds import motion_iou
from teamsheet.tracking.linking import link
from teamsheet.tracking.occlusion import restore_sizes
from teamsheet.tracking.smoothing import LinkedDetections, fit_boxes
from teamsheet.tracking.sort import cut_overlaps, link_by_sort
from teamsheet.tracking.spectators import stays_off_field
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
            np.zeros(len(people), bool),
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


def test_a_doubtful_link_is_made_only_if_one_side_is_brief_in_a_shot_of_brief_tracklets():
    def jumping(before, after):
        return set(linked(detections(*[[(100, RED)]] * before, *[[(152, RED)]] * after, *[[]] * 4)))

    assert (jumping(4, 1), jumping(4, 6), jumping(12, 1)) == ({0}, {0, 1}, {0, 1})


def test_a_brief_second_box_is_a_duplicate_and_a_lasting_or_separate_one_is_not():
    frames = detections([(100, RED), (105, RED), (300, RED), (303, RED), (500, RED)])
    seconds = np.array([5, 0.4, 5, 2, 0.4])
    assert are_duplicates(frames, np.arange(5), seconds).tolist() == [False, True, False, False, False]


def test_a_box_grows_back_only_where_something_covers_it():
    boxes = np.tile([100.0, 100, 40, 100], (7, 1))
    boxes[[2, 4], 3] = 60
    found = LinkedDetections(np.zeros(7, int), np.arange(7), boxes, np.array([[0, 6]]))
    restored = restore_sizes(found, np.arange(7) == 2, np.ones(7), np.arange(7) / 5).boxes
    assert restored[[2, 4]] == pytest.approx(np.array([[100, 100, 40, 100], [100, 100, 40, 60]]))


def test_somebody_off_the_field_is_a_spectator_unless_he_runs():
    still, running = (np.array([[100.0 + step * n, 100, 30, 70] for n in range(5)]) for step in (2, 50))
    off = np.ones(5, bool)
    assert [stays_off_field(*case) for case in ((off, still), (off, running), (~off, still))] == [True, False, False]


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
