import cv2
import numpy as np
import pytest

from teamsheet import TeamsheetError
from teamsheet.video import Encoder, Footage, WorkingCopy, to_picture
from tests.support import numbered


def numbers(footage, first, last):
    return [numbered.read_number(to_picture(frame)) for frame, _ in footage.frames(first, last)]


def test_frames_and_time_run_on_from_one_video_to_the_next(tmp_path):
    halves = [numbered.write(tmp_path / f"{n}.mp4", frames=30, first=1 + 30 * n) for n in range(2)]
    footage = Footage.open(halves)
    assert numbers(footage, 25, 40) == list(range(25, 41))
    assert footage.times == pytest.approx(np.arange(60) / 25)


def test_videos_of_different_sizes_are_not_one_match(tmp_path):
    halves = [numbered.write(tmp_path / "a.mp4"), numbered.write(tmp_path / "b.mp4", size=(160, 96))]
    with pytest.raises(TeamsheetError, match="same size"):
        Footage.open(halves)


def test_the_working_copy_gives_the_camera_and_the_player_their_own_motion(tmp_path):
    random = np.random.default_rng(0)
    ground, player = (
        cv2.resize(random.integers(0, 255, (h // 6, w // 6, 3), np.uint8), (w, h)) for w, h in [(900, 360), (60, 120)]
    )
    with Encoder(tmp_path / "source.mp4", (640, 360), 25, crf="10") as source:
        for index in range(6):
            picture = ground[:, 3 * index : 3 * index + 640].copy()
            picture[100:220, 200 + 5 * index : 260 + 5 * index] = player
            source.write(picture, index / 25)
    footage = Footage.open([tmp_path / "source.mp4"])
    with WorkingCopy(tmp_path / "copy.mp4", footage) as copy:
        for (frame, _), seconds in zip(footage.frames(1, 6), footage.times, strict=True):
            motion = copy.add(frame, seconds)
    assert motion.camera == pytest.approx([1, 3, 0], abs=0.3)
    assert motion.shifts(np.array([[225.0, 100, 60, 120]]))[0] == pytest.approx([5, 0], abs=0.3)
