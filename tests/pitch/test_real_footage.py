"""The limits of docs/metres.md, on real footage."""

import numpy as np
import pytest

from benchmarks import metres
from benchmarks.footage import BROADCAST
from teamsheet.pitch.calibrator import Calibrator

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BROADCAST.video.exists(), reason="needs the benchmark clips")]


@pytest.mark.parametrize("clip", metres.PITCHES, ids=lambda clip: clip.name)
def test_two_frames_place_the_others_landmarks(clip):
    table, frames = metres.landmarks_of(clip), metres.FAR_APART[clip]
    cameras = metres.cameras_from(Calibrator(clip.match()), metres.PITCHES[clip], metres.on(table, frames))
    errors = metres.errors_at(cameras, table[~np.isin(table[:, 0], frames)])
    assert (np.quantile(errors, (0.5, 0.9)) < (0.25, 0.6)).all()


def test_clicks_carry_to_the_main_camera_s_later_shots_and_to_no_close_up():
    table = metres.on(metres.landmarks_of(metres.BASKETBALL_TV), (1, 166))
    table[:, 0] += metres.CLOSE_UPS_LEAD
    known = metres.cameras_from(Calibrator(metres.CLOSE_UPS.match()), "nba", table).is_known
    assert known[:260].all() and known[626:648].all()
    assert not any(known[first - 1 : last].any() for first, last in ((261, 626), (649, 745), (769, 902), (991, 1133)))
