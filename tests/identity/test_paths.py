from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from teamsheet.identity.association.paths import path_chances
from teamsheet.identity.continuity import Continuity


@given(st.integers(0, 10_000))
def test_one_person_s_chances_are_those_of_listing_every_path(seed):
    random, count = np.random.default_rng(seed), 6
    release = np.minimum(np.arange(count) + random.integers(1, 5, count), count)
    pairs = [(u, v) for v in range(count) for u in range(v) if v < release[u] and random.random() < 0.6]
    links = dict(zip(pairs, random.uniform(0.1, 20, len(pairs)), strict=True))
    odds, nobody, existence = random.uniform(0.1, 5, count), random.uniform(0.2, 1, count), 0.3

    weights = {(): 1.0}
    for path in (path for length in range(count) for path in combinations(range(count), length + 1)):
        steps = [1 if v >= release[u] else links.get((u, v), 0) for u, v in pairwise(path)]
        weights[path] = existence * np.prod(steps) * np.prod((odds / nobody)[list(path)])
    expected = [sum(w for path, w in weights.items() if row in path) / sum(weights.values()) for row in range(count)]

    before, after = np.array(pairs, np.int64).reshape(-1, 2).T.copy()
    continuity = Continuity(before, after, np.array(list(links.values())), release)
    assert path_chances(odds[None], nobody, np.array([existence]), continuity, 1)[0] == pytest.approx(expected, 1e-4)


def test_a_whole_match_of_sure_tracklets_does_not_overflow():
    count, none = 2000, np.empty(0, np.int64)
    odds = np.where(np.arange(count) % 2 == np.arange(2)[:, None], 1e6, 1.0)
    chances = path_chances(odds, np.ones(count), np.ones(2), Continuity(none, none, none, np.arange(count) + 1), 3)
    assert chances == pytest.approx(odds / (1e6 + 2), abs=1e-5)
