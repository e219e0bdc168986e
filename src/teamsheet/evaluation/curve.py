"""Measuring how the scores rise with the number of labels per person."""

import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field

import numpy as np

from teamsheet.base.boxes import SAME_BOX_IOU
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, silently
from teamsheet.evaluation.annotator import Annotator, Limits
from teamsheet.evaluation.metrics import Comparison
from teamsheet.evaluation.truth import Truth, overlaps
from teamsheet.identity import Loop
from teamsheet.match import Match, Naming, Settings, build_tracks
from teamsheet.match.naming import Summary
from teamsheet.match.plugins import NO_PLUGINS, Plugins

BUDGETS = (0.5, 1.0, 2.0, 3.0)


@dataclass(frozen=True)
class Trial:
    """How the simulated annotator works."""

    budgets: Sequence[float] = BUDGETS
    """The numbers of labels per person at which the names are scored."""
    seeds: int = 1
    """The scores are the mean of this many runs."""
    limits: Limits = field(default_factory=Limits)
    plugins: Plugins = NO_PLUGINS

    def __post_init__(self) -> None:
        if self.seeds < 1 or min(self.budgets, default=-1) < 0:
            raise TeamsheetError("Give at least one seed and one budget, and no budget below 0.")


@dataclass(frozen=True)
class Point:
    """One point of the curve. Scores and shares are in per cent; docs/benchmarks.md defines them."""

    labels_per_person: float
    labels: float
    named_idf1: float
    idf1: float
    hota: float
    mota: float
    id_switches: float
    detection_recall: float
    team_recall: float
    identity_recall: float
    right: float
    wrong: float
    unnamed: float
    estimate: float
    seconds_per_retrain: float


@dataclass(frozen=True)
class Evaluation:
    ceiling: float
    """The named IDF1 with every tracklet named right."""
    curve: list[Point]


def evaluate(
    match: Match, truth: Truth, settings: Settings, trial: Trial | None = None, progress: Progress = silently
) -> Evaluation:
    """Let a simulated annotator answer, and score the names at each budget of labels per person."""
    trial, curves = trial or Trial(), []
    for seed in range(settings.seed, settings.seed + trial.seeds):
        annotator = Annotator(match, truth, trial.limits, seed)
        points = _run(match, truth, settings.changed(None, {"seed": seed}), trial, annotator, progress)
        curves.append([astuple(point) for point in points])
    curve = [Point(*point) for point in np.mean(curves, axis=0).round(3).tolist()]
    return Evaluation(round(ceiling(match, truth, annotator, settings), 3), curve)


def _run(
    match: Match, truth: Truth, settings: Settings, trial: Trial, annotator: Annotator, progress: Progress
) -> list[Point]:
    """One run of the annotator, with a point for each budget.

    The paper's classifier is slow, so it is trained only once for each budget, and gets its labels in the paper's
    order.
    """
    loop = Loop(match, truth.roster, settings, trial.plugins)
    planned = annotator.in_rounds() if settings.classifier == "paper" else None
    wanted = {budget: round(budget * len(truth.roster)) for budget in sorted(trial.budgets)}
    total, curve = max(wanted.values()), []
    for budget, labels in wanted.items():
        seconds = []
        while len(loop.labels) < labels and (question := planned[len(loop.labels) :] if planned else loop.suggest(1)):
            loop.label(question[0], annotator.answer(question[0]))
            if not planned:
                seconds.append(_time_retrain(loop))
            progress("Labelling", len(loop.labels), total)
        seconds = seconds or [_time_retrain(loop)]
        curve.append(_score(loop, truth, annotator, budget, float(np.median(seconds))))
    return curve


def ceiling(match: Match, truth: Truth, annotator: Annotator, settings: Settings) -> float:
    tally = annotator.tally
    summary = Summary(digest="", estimate=1, player_estimates={}, conflicts=[])
    guesses, everyone = np.array(truth.answers)[tally.argmax(axis=1)], np.ones(len(tally), bool)
    naming = Naming(match.tracklets.ids, guesses, np.ones(len(tally)), everyone, tally.max(axis=1), ~everyone, summary)
    tracks = {p: track.table() for p, track in build_tracks(match, naming, settings.max_gap_seconds).items()}
    return 100 * Comparison(truth.as_boxes(tracks), truth.rostered).named_idf1()


def _time_retrain(loop: Loop) -> float:
    started = time.perf_counter()
    loop.suggest(1)
    return time.perf_counter() - started


def _score(loop: Loop, truth: Truth, annotator: Annotator, budget: float, seconds: float) -> Point:
    comparison = Comparison(truth.as_boxes(loop.tracks()), truth.rostered)
    mota, switches = comparison.clear()

    tracklets = loop.match.tracklets
    _, frames, at = tracklets.unroll(np.arange(len(tracklets)))
    _, true, overlap = overlaps(frames, tracklets.boxes[at], truth.rostered)
    detected = np.isin(np.arange(len(truth.rostered.ids)), true[overlap >= SAME_BOX_IOU])
    teams = np.unique([player.team for player in truth.roster], return_inverse=True)[1]
    in_team = detected & comparison.found_in_team(teams)

    # Count the tracked boxes that show a rostered player: those named right, those given any player's name, and all.
    players = annotator.tally[:, :-1]
    given = loop.naming.named[:, None] & (loop.naming.guesses[:, None] == np.array(truth.roster.ids))
    right, named, tracked = players[given].sum(), players[given.any(axis=1)].sum(), max(players.sum(), 1)
    return Point(
        labels_per_person=budget,
        labels=len(loop.labels),
        named_idf1=100 * comparison.named_idf1(),
        idf1=100 * comparison.idf1(),
        hota=100 * comparison.hota(),
        mota=100 * mota,
        id_switches=switches,
        detection_recall=100 * detected.mean(),
        team_recall=100 * in_team.sum() / max(int(detected.sum()), 1),
        identity_recall=100 * (in_team & comparison.found_by_name()).sum() / max(int(in_team.sum()), 1),
        right=100 * right / tracked,
        wrong=100 * (named - right) / tracked,
        unnamed=100 * (1 - named / tracked),
        estimate=100 * loop.estimate(),
        seconds_per_retrain=seconds,
    )
