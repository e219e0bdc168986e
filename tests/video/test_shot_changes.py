import cv2
import numpy as np
import pytest

from teamsheet.base.boxes import areas, intersection
from teamsheet.video.graphics import edges_of, find_graphics, shown_graphics
from teamsheet.video.shot_changes import THUMBNAIL_SIZE, ShotFinder
from tests.support.broadcast import GRAPHIC, SIZE, dissolve, logo_wipe, shot, with_score


def pictures(seed, frames=40, **options):
    return [picture for picture, _ in shot(seed, frames, **options)]


def changes(footage):
    finder = ShotFinder()
    for picture in footage:
        finder.add(cv2.resize(picture, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA))
    return [(change.transition, change.frame) for change in finder.changes(25)]


def test_a_cut_a_dissolve_and_a_wipe_are_each_one_change():
    one, two = pictures(0), pictures(1, stand=220)
    assert changes(one + two) == [("cut", 40)]
    assert changes(dissolve(one, two, 10)) == [("dissolve", pytest.approx(35, abs=3))]
    assert changes(logo_wipe(one, two)) == [("wipe", pytest.approx(40, abs=2))]


@pytest.mark.parametrize(("frames", "glare"), [(1, 80), (1, 255), (2, 255)])
def test_a_flash_is_no_change(frames, glare):
    footage = pictures(0)
    footage[20 : 20 + frames] = [cv2.add(picture, (glare,) * 3) for picture in footage[20 : 20 + frames]]
    assert changes(footage) == []


def test_a_sudden_fast_pan_is_no_change():
    footage = pictures(0, 640, pan=1)
    assert changes(footage[:20] + footage[20:620:40] + footage[620:]) == []


def test_a_score_graphic_is_found_and_missed_when_it_is_gone():
    footage = [with_score(picture, 9 * n) for seed in range(3) for n, picture in enumerate(pictures(seed, 6, pan=43))]
    graphics = find_graphics(list(map(edges_of, footage)), SIZE)  # a wide gap in the lettering can divide it
    boxes = np.array([graphic.box for graphic in graphics])
    assert 0.8 < intersection(boxes, np.array(GRAPHIC)).sum() / np.prod(GRAPHIC[2:]) <= 1
    assert areas(boxes).sum() < 1.2 * np.prod(GRAPHIC[2:])
    assert shown_graphics(graphics, with_score(pictures(5)[0], 1400))[0] is graphics[0]
    assert shown_graphics(graphics, pictures(5)[0]) == []


@pytest.mark.parametrize("pan", [0, 43], ids=["a fixed camera", "a panning one"])
def test_footage_with_no_graphic_has_none(pan):
    assert find_graphics(list(map(edges_of, np.array(pictures(0, 14, pan=pan)))), SIZE) == []
