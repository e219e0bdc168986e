from teamsheet import Loop
from tests.support.simulated_match import SimulatedMatch


def test_five_synthetic_minutes_with_cuts_and_substitutes_are_mostly_named(tmp_path):
    made = SimulatedMatch.generate(tmp_path, minutes=5)
    loop = Loop(made.match, made.roster)
    for _ in range(3 * len(made.roster)):
        (tracklet,) = loop.suggest(1)
        loop.label(tracklet, made.answers[tracklet - 1])
    assert made.match.timeline.shots[-1] > 10
    assert made.named_right(loop.naming) > 0.85
    assert abs(loop.estimate() - made.named_right(loop.naming)) < 0.1
