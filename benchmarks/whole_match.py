"""Naming the simulated whole match: python -m benchmarks.whole_match [SEED...]"""

import sys

import numpy as np

from benchmarks.footage import (
    BROADCAST_IN_6,
    RETOUCHED_IN_12,
    TWO_CAMERAS,
    print_header,
    print_row,
    simulated_match,
    timed,
)
from teamsheet import OTHER, Loop, Settings
from teamsheet.base.arrays import unit
from teamsheet.evaluation.annotator import Annotator
from teamsheet.identity.features import TrackletFeatures

PAPER_LABELS = 6


def cosines(match, answers):
    """The mean cosine between well-seen tracklets' features: one person and team-mates, in one shot and in two."""
    features = TrackletFeatures(match)
    rows = np.flatnonzero((answers != OTHER) & (features.weights > 1 / 2))[:3000]
    means, kits, shots = unit(features.raw_means(rows)), features.kits[rows], features.views[rows]
    is_pair = (kits @ features.view_model.affinity @ kits.T > 1 / 2) & ~np.eye(len(rows), dtype=bool)
    same, together = answers[rows, None] == answers[rows], shots[:, None] == shots
    pairs = [is_pair & (together == in_one) & (same == is_one) for in_one in (True, False) for is_one in (True, False)]
    return [f"{(means @ means.T)[each].mean():.2f}" if each.any() else "" for each in pairs]


def default(made):
    loop, times = Loop(made.match, made.roster), {}
    for budget in range(1, PAPER_LABELS + 1):
        for _ in made.roster:
            with timed(times, "label"):
                (question,) = loop.suggest(1)
            loop.label(question, made.answers[question - 1])
        if budget in (1, 2, 3, PAPER_LABELS):
            print_row("teamsheet", budget, 100 * made.named_right(loop.naming), 100 * loop.estimate())
    print_row(
        "Seconds to the next question: median, 95th percentile",
        "",
        *np.percentile(times["label"], [50, 95]).round(2).astype(str),
    )


def paper(made):
    """Trained once, on each player's longest tracklets and, for free, twice as many of other people."""
    loop = Loop(made.match, made.roster, Settings().changed("paper"))
    longest_first = np.argsort(-made.match.tracklets.lengths, kind="stable")
    for answer in (*made.roster.ids, OTHER):
        own = longest_first[made.answers[longest_first] == answer]
        for row in own[: PAPER_LABELS * (2 if answer == OTHER else 1)]:
            loop.label(row + 1, answer)
    print_row("The paper preset", PAPER_LABELS, 100 * made.named_right(loop.naming), "")


if __name__ == "__main__":
    print_header("Cosine", "One shot: one person", "Team-mates", "Two shots: one person", "Team-mates")
    for clip in (BROADCAST_IN_6[0], RETOUCHED_IN_12[0], TWO_CAMERAS):
        match = clip.match()
        answers = np.array(list(map(Annotator(match, clip.truth()).true_answer, match.tracklets.ids)))
        print_row(clip.name, *cosines(match, answers))
    for seed in map(int, sys.argv[1:] or [0]):
        made = simulated_match(seed=seed)
        print_row(f"Simulated, {len(made.match.tracklets)} tracklets", *cosines(made.match, made.answers))
        print_header("Method", "Labels a player", "Player-time named right, %", "Stop estimate, %")
        default(made)
        paper(made)
