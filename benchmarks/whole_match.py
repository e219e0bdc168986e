"""Naming the simulated whole match: python -m benchmarks.whole_match [SEED...]"""

import sys

import numpy as np

from benchmarks.footage import BROADCAST, RETOUCHED, print_header, print_row, simulated_match
from teamsheet import OTHER, Loop, Settings
from teamsheet.evaluation.annotator import Annotator
from teamsheet.identity.features import TrackletFeatures

PAPER_LABELS = 6


def by_looks_alone(match, answers):
    """How hard people are to tell apart: the share of players' time whose likest tracklet, of those that are 10 to
    30 seconds away, is the same person's."""
    tracklets, looks, fps = match.tracklets, TrackletFeatures(match).means, match.manifest.fps
    rows, right = np.flatnonzero(answers != OTHER), {}
    for row in rows[:: 1 + len(rows) // 3000]:
        gaps = (
            np.maximum(tracklets.first[rows] - tracklets.last[row], tracklets.first[row] - tracklets.last[rows]) / fps
        )
        others = rows[(gaps >= 10) & (gaps <= 30)]
        if answers[row] in answers[others]:
            right[row] = answers[others[(looks[others] @ looks[row]).argmax()]] == answers[row]
    return 100 * np.average(list(right.values()), weights=tracklets.lengths[list(right)])


def default(made):
    loop = Loop(made.match, made.roster)
    for budget in range(1, PAPER_LABELS + 1):
        for _ in made.roster:
            (question,) = loop.suggest(1)
            loop.label(question, made.answers[question - 1])
        if budget in (1, 2, 3, PAPER_LABELS):
            print_row("teamsheet", budget, 100 * made.named_right(loop.naming), 100 * loop.estimate())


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
    for clip in (BROADCAST, RETOUCHED):
        match = clip.match()
        answers = np.array(list(map(Annotator(match, clip.truth()).true_answer, match.tracklets.ids)))
        print(f"{clip.name}: {by_looks_alone(match, answers):.0f} % right by looks alone")
    for seed in map(int, sys.argv[1:] or [0]):
        made = simulated_match(seed=seed)
        print(
            f"\nSynthetic, seed {seed}: {len(made.match.tracklets)} tracklets, {len(made.match.tracklets.boxes)} boxes"
        )
        print(f"{by_looks_alone(made.match, made.answers):.0f} % right by looks alone")
        print_header("Method", "Labels a player", "Player-time named right, %", "Stop estimate, %")
        default(made)
        paper(made)
