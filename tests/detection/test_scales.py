"""The teacher's input shrinks where people are large."""

import numpy as np

from teamsheet.detection import Detections
from teamsheet.detection.scales import ScaledTeacher
from tests.support.broadcast import HEIGHT, ground

PICTURE = ground(0, stand=0)
FAR, NEAR, CLOSE, NOBODY = 0.1, 0.45, 0.6, None


def searches(heights, cuts=()):
    """For each frame, the scales at which it was searched."""
    used = [[] for _ in heights]

    def at(scale):
        def detect(picture, frame):
            used[frame].append(scale)
            boxes = [[200.0 * n, 20, 30, heights[frame] * HEIGHT] for n in range(3) if heights[frame]]
            return Detections.tidy(np.reshape(boxes, (-1, 4)), np.ones(len(boxes)), picture)

        return detect

    teacher = ScaledTeacher([at(0), at(1), at(2)])
    for frame in range(len(heights)):
        if frame in cuts:
            teacher.new_shot()
        teacher(PICTURE, frame)
    return used


def test_the_input_follows_the_people_s_size_and_a_frame_that_got_too_little_is_searched_again():
    assert searches([FAR, NEAR, NEAR, CLOSE, CLOSE, FAR, FAR]) == [[0], [0], [1], [1], [2], [2, 0], [0]]


def test_players_in_one_corner_get_the_full_input_only_in_the_closer_look():
    used = []

    def at(scale):
        def detect(picture, frame):
            used.append((frame, scale, picture.shape == PICTURE.shape))
            apart = 300 if frame == 2 else 20
            boxes = np.array([[20.0 + apart * n, 100, 8, 0.05 * HEIGHT] for n in range(4)])
            return Detections.tidy(boxes, np.ones(len(boxes)), picture)

        return detect

    teacher = ScaledTeacher([at(0), at(1), at(2)], looks_closer=True)
    for frame in range(3):
        teacher(PICTURE, frame)
        assert teacher.sees_far_view
    assert used == [(0, 0, True), (0, 0, False), (1, 1, True), (1, 0, False), (2, 1, True), (2, 0, True)]


def test_a_shot_starts_with_the_full_input():
    assert searches([CLOSE] * 4, cuts=[2]) == [[0], [2], [0], [2]]


def test_an_empty_field_is_still_searched_in_full_once_a_second():
    assert searches([NOBODY] * 7) == [[0], [2], [2], [2], [2], [0], [2]]
