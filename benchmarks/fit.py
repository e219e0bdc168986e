"""The constants of the tracker and the association: python -m benchmarks.fit [linking] [continuity] [ablations]

`linking` and `continuity` find the most likely constants given the true identities, and score the names with them.
`ablations` scores the names with each hand-set term switched off.
"""

import sys
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from unittest import mock

import numpy as np
from scipy.optimize import minimize

from benchmarks.footage import CLIPS, print_header, print_row
from teamsheet import Loop, Settings
from teamsheet.evaluation.annotator import Annotator
from teamsheet.evaluation.metrics import Comparison
from teamsheet.identity import continuity, features, roster_odds
from teamsheet.identity.association import confidence, grouping
from teamsheet.tracking import link_odds, linking

SEEDS = 3
BUDGETS = (0.5, 1, 2)
PRIOR_SPREAD = 1.0
"""Of the log of each constant around its present value. It holds those that the clips say little about."""
LINKING = (
    *("DETECTOR_JITTER", "VECTOR_DRIFT", "HEIGHT_JITTER", "PLACE_TAILS", "HEIGHT_TAILS", "NEWCOMER_AREA"),
    *("SAME_COLOURS", "COLOUR_PENALTY"),
)
CONTINUITY = (
    *("VIEW_AREA", "MOMENTUM_SECONDS", "DEPTH_FACTOR", "PLACE_SPREAD", "PLACE_SPREAD_SPEED"),
    *("PLACE_SPREAD_ACCELERATION", "HEIGHT_SPREAD", "HEIGHT_SPREAD_SPEED", "PLACE_TAILS", "HEIGHT_TAILS"),
    "OVERLAP_ODDS",
)
SWITCHED_OFF = {
    link_odds: {
        "HEIGHT_JITTER": np.inf,
        "COLOUR_PENALTY": 0,
        "SCORE_POWER": 0,
        "OVERLAPPED_CHANCE": 1,
        "GROWTH_ALLOWANCE": 0,
        "WIDTH_AS_HEIGHT": 0,
    },
    linking: {"DISPUTED_CHANCE": np.inf, "MAX_RISKED_SECONDS": 0, "NEW_COLOUR_WEIGHT": 1e6, "MAX_UNSEEN_SECONDS": 1e-3},
    continuity: {
        "DEPTH_FACTOR": 1,
        "OVERLAP_ODDS": 0,
    },
    roster_odds: {"SCORE_POWER": 0, "VISIBILITY_POWER": 0, "SPARE_PLACES": np.inf, "WEAK_SHARE": 1},
    features: {"HALF_LABEL_SECONDS": 0},
    grouping: {
        "SEED_SCORE_POWER": 0,
        "LABELLED_SHARE": 0,
        "GLIMPSE_EVIDENCE": 1,
        "HALF_PATH_WEIGHT": 0,
        "MIN_EXISTENCE_ODDS": 1,
        "KIT_SHARE": 0,
    },
    confidence: {
        "DOUBT": 0,
        "DOUBT_IF_UNLIKE": 0,
    },
}
"""For each term, the value with which it has no effect."""


@contextmanager
def changed(module, values):
    with ExitStack() as stack:
        for name, value in values.items():
            stack.enter_context(mock.patch.object(module, name, value))
        yield


def score(clip, match):
    """The mean named IDF1 over the budgets and seeds, and the mean size of the stop estimate's error."""
    truth, rows = clip.truth(), []
    annotator = Annotator(match, truth)
    players = annotator.tally[:, :-1]
    for seed in range(SEEDS):
        loop = Loop(match, truth.roster, Settings(seed=seed))
        for budget in BUDGETS:
            while len(loop.labels) < budget * len(truth.roster):
                (question,) = loop.suggest(1)
                loop.label(question, annotator.answer(question))
            given = loop.naming.named[:, None] & (loop.naming.guesses[:, None] == np.array(truth.roster.ids))
            named_idf1 = Comparison(truth.as_boxes(loop.tracks()), truth.rostered).named_idf1()
            rows.append([named_idf1, abs(loop.estimate() - players[given].sum() / players.sum())])
    return 100 * np.mean(rows, axis=0)


def print_scores(title, module=None, values=None):
    """The tracker runs again only if the constants are its own."""
    with changed(module, values or {}):
        scores = [
            score(clip, clip.tracked_again() if module in (link_odds, linking) else clip.match()) for clip in CLIPS
        ]
    mean, error = np.mean(scores, axis=0)
    print_row(title, *(float(named_idf1) for named_idf1, _ in scores), f"{mean:.2f}", f"{error:.2f}")


def print_scores_header():
    print_header("Named IDF1", *(clip.name for clip in CLIPS), "Mean", "Estimate's error")
    print_scores("As they are")


def fit(module, names, loss):
    present = np.array([getattr(module, name) for name in names])

    def values(logs):
        return dict(zip(names, (present * np.exp(logs)).tolist(), strict=True))

    def penalised(logs):
        with changed(module, values(logs)):
            return loss() + (logs**2).sum() / (2 * PRIOR_SPREAD**2)

    best = minimize(penalised, np.zeros(len(names)), method="L-BFGS-B", options={"eps": 1e-4})
    fitted = {name: float(f"{value:.2g}") for name, value in values(best.x).items()}
    print_header("Constant", "Now", "Fitted")
    for name, value in fitted.items():
        print_row(name, f"{getattr(module, name):.3g}", f"{value:g}")
    with changed(module, fitted):
        after = loss()
    print_row("Negative log likelihood", loss(), after)
    print_scores_header()
    print_scores("Fitted", module, fitted)


def choice_loss(odds, choosers, is_true):
    """Each chooser takes one of his candidates by its odds, or none at odds of 1. At most one of them is true."""
    return float(np.log1p(np.bincount(choosers, odds)).sum() - np.log(odds[is_true] + 1e-6).sum())


def link_cues(seen, truth):
    """For each detection of a known person, the cues to the later frames up to his next detection, and the truth."""
    people = [truth.behind(np.full(len(f.boxes), seen.first + f.index), f.boxes) for f in seen.detections]
    for at, found in enumerate(seen.detections):
        rows = np.flatnonzero(people[at] < len(truth.roster))
        carried, priors, index = found.boxes[rows], link_odds.chance_of_person(found)[rows], found.index
        for later, their_people in zip(seen.detections[at + 1 :], people[at + 1 :], strict=True):
            if seen.times[index] - seen.times[found.index] >= linking.MAX_UNSEEN_SECONDS or not len(rows):
                break
            for motion in seen.motions[index + 1 : later.index + 1]:
                linking.carry(carried, motion)
            seconds = np.full(len(rows), seen.times[later.index] - seen.times[found.index])
            cues = link_odds.LinkCues.of(carried, found.colours[rows], seconds, later)
            same = people[at][rows, None] == their_people
            nearest = cues.distances == np.where(same, cues.distances, np.inf).min(
                axis=1, keepdims=True, initial=np.inf
            )
            yield [*vars(cues).values(), priors[:, None] * link_odds.chance_of_person(later), same & nearest]
            priors = priors * linking.chance_of_miss(seen.times[later.index] - seen.times[index])
            unseen, index = ~same.any(axis=1), later.index
            rows, carried, priors = rows[unseen], carried[unseen], priors[unseen]


def fit_linking():
    tables = [
        np.broadcast_arrays(*table)
        for clip in CLIPS
        for truth in [clip.truth()]
        for seen in clip.observations()
        for table in link_cues(seen, truth)
    ]
    *columns, priors, is_true = (np.concatenate([x.ravel() for x in column]) for column in zip(*tables, strict=True))
    counts = np.concatenate([np.full(len(table[0]), table[0].shape[1]) for table in tables])
    cues, choosers = link_odds.LinkCues(*columns), np.repeat(np.arange(len(counts)), counts)
    fit(
        link_odds,
        LINKING,
        lambda: choice_loss(cues.odds() * priors, choosers, is_true),
    )


def fit_continuity():
    """Each tracklet of a known person chooses his next one."""
    breaks, choosers, is_true, count = [], [], [], 0
    for clip in CLIPS:
        match, truth = clip.match(), clip.truth()
        people, (before, after, _) = truth.tally(match).argmax(axis=1), continuity.candidate_links(match)
        known = people[before] < len(truth.roster)
        before, after = before[known], after[known]
        same = np.flatnonzero(people[before] == people[after])
        breaks.append(continuity.Breaks.of(match, before, after))
        is_true.append(np.isin(np.arange(len(before)), same[np.unique(before[same], return_index=True)[1]]))
        choosers.append(count + before)
        count += len(people)
    every = continuity.Breaks(
        *(np.concatenate([getattr(b, f.name) for b in breaks]) for f in fields(continuity.Breaks))
    )
    fit(continuity, CONTINUITY, lambda: choice_loss(every.odds(), np.concatenate(choosers), np.concatenate(is_true)))


def ablations():
    print_scores_header()
    for module, values in SWITCHED_OFF.items():
        for name, value in values.items():
            print_scores(f"`{module.__name__.rpartition('.')[2]}.{name}`", module, {name: value})


if __name__ == "__main__":
    parts = {"linking": fit_linking, "continuity": fit_continuity, "ablations": ablations}
    for part in sys.argv[1:] or parts:
        parts[part]()
