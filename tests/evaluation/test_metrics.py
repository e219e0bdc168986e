import numpy as np
import pytest

from benchmarks.peers import figures, trackeval_figures
from teamsheet.evaluation.metrics import Comparison
from teamsheet.readers.mot import MotBoxes


def boxes(*rows):
    """Each row is frame, id, left."""
    frames, ids, lefts = np.array(rows, np.int64).reshape(-1, 3).T
    return MotBoxes(frames, ids, np.column_stack([lefts, np.tile([0.0, 10, 10], (len(ids), 1))]), np.ones(len(ids)))


TRUTH = boxes(*[(frame, person, 100 * person) for frame in range(1, 5) for person in (0, 1)])


def test_swapped_names_cost_named_idf1_and_not_the_usual_one():
    swapped = Comparison(boxes(*[(f, 1 - p, 100 * p) for f in range(1, 5) for p in (0, 1)]), TRUTH)
    assert (swapped.named_idf1(), swapped.idf1(), swapped.hota(), swapped.clear()) == (0, 1, 1, (1, 0))


def test_a_switch_and_a_missed_person():
    comparison = Comparison(boxes((1, 0, 0), (2, 0, 0), (3, 0, 0), (4, 1, 0)), TRUTH)
    assert comparison.named_idf1() == comparison.idf1() == 2 * 3 / 12
    assert comparison.clear() == (1 - (4 + 1) / 8, 1)
    assert comparison.hota() == pytest.approx(np.sqrt(4 / 8 * (3 * 3 / 4 + 1 / 4) / 4))


def test_no_output_scores_nothing():
    comparison = Comparison(boxes(), TRUTH)
    assert (comparison.named_idf1(), comparison.idf1(), comparison.hota(), comparison.clear()) == (0, 0, 0, (0, 0))


@pytest.mark.slow
def test_the_figures_agree_with_trackeval(truth, tmp_path):
    random, true = np.random.default_rng(0), truth.rostered
    ids = np.where(
        true.frames > 300, (true.ids + (true.ids < 6) * true.frames // 100) % 6 + 6 * (true.ids > 5), true.ids
    )
    noisy = MotBoxes(true.frames, ids, true.boxes + random.normal(0, 3, true.boxes.shape), true.scores)
    output = noisy.take(np.flatnonzero((random.random(len(ids)) > 0.1) & (true.frames % 50 > 1)))
    assert figures(output, true) == pytest.approx(trackeval_figures(output, true, tmp_path), abs=1e-9)
