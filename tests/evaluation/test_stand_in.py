import numpy as np

from teamsheet import OTHER, Loop
from teamsheet.evaluation.stand_in import StandIn


def test_five_synthetic_minutes_with_cuts_and_substitutes_are_mostly_named(tmp_path):
    made = StandIn.generate(tmp_path, minutes=5)
    players = made.people < len(made.roster)
    truth, loop = np.where(players, (made.people + 1).astype(str), OTHER), Loop(made.match, made.roster)
    for _ in range(3 * len(made.roster)):
        (tracklet,) = loop.suggest(1)
        loop.label(tracklet, truth[tracklet - 1])
    right = np.average(
        loop.naming.named & (loop.naming.guesses == truth), weights=made.match.tracklets.lengths * players
    )
    assert made.match.timeline.shots[-1] > 10
    assert right > 0.85
    assert abs(loop.estimate() - right) < 0.1
