"""From the association's chances to names, and to an estimate of how many of them are right."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.identity.evidence import Belief, Examples
from teamsheet.identity.features import TrackletFeatures
from teamsheet.identity.guessing import best_guesses
from teamsheet.match import MIXED, OTHER, SEVERAL, Conflict, Label, Naming, Roster
from teamsheet.match.naming import Summary
from teamsheet.match.work.answers import is_team
from teamsheet.match.work.labels import SettledLabels


def assign_names(
    features: TrackletFeatures, belief: Belief, examples: Examples, labels: SettledLabels, min_confidence: float
) -> Naming:
    """Give every tracklet a player, "other" or no name, honouring each label that holds.

    A tracklet that was accepted in bulk keeps the confidence that the model had in it.
    """
    chances, ids, roster = belief.chances.copy(), features.match.tracklets.ids, labels.roster
    held = [label for label in labels.held if not is_team(label.answer)]
    in_team = examples.teams[:, None] == np.append(roster.team_places, -1)
    chances[examples.team_rows] *= in_team
    classes, confidences = chances.argmax(axis=1), chances.max(axis=1).astype(np.float64)
    named = (confidences >= min_confidence) & (confidences > 0)
    unsure = np.flatnonzero(~named & (1 - chances.sum(axis=1) > confidences))
    classes[unsure], confidences[unsure] = best_guesses(features, examples, chances, unsure)
    is_astray = ~in_team[np.arange(len(in_team)), classes[examples.team_rows]]
    classes[examples.team_rows[is_astray]] = in_team[is_astray].argmax(axis=1)
    classes[examples.rows] = examples.classes

    rows = features.match.tracklets.rows(label.tracklet for label in held)
    ranks = np.zeros(len(features), np.int64)
    ranks[rows], named[rows] = 1 + np.arange(len(rows)), True
    accepted = np.zeros(len(features), bool)
    accepted[rows] = [label.origin == "bulk" for label in held]
    confidences[rows] = [1 if label.confidence is None else label.confidence for label in held]
    guesses = np.array([*roster.ids, OTHER, MIXED, SEVERAL])[classes]  # the last two make the strings long enough
    guesses[rows] = [label.answer for label in held]

    chances[accepted, classes[accepted]] = np.minimum(chances[accepted, classes[accepted]], confidences[accepted])
    overall, each = _estimate(features, chances, np.where(named, classes, examples.players))
    contradicted = [
        replace(label.conflict("looks wrong"), rival_answer=_likelier(belief.chances[row], label, roster))
        for row in belief.contradicted
        if not (label := held[ranks[row] - 1]).confirmed
    ]
    summary = Summary(
        digest=labels.digest,
        estimate=overall,
        player_estimates=dict(zip(roster.ids, each, strict=True)),
        conflicts=_to_review(labels, contradicted),
    )
    return Naming(ids, guesses, confidences, named, ranks, accepted, summary)


def _likelier(chances: Floats, label: Label, roster: Roster) -> str | None:
    """The answer that the model would give instead, if it is likelier than all others together."""
    answer = [*roster.ids, OTHER][int(chances.argmax())]
    return answer if chances.max() > 1 / 2 and answer != label.answer else None


def _to_review(labels: SettledLabels, contradicted: Sequence[Conflict]) -> list[Conflict]:
    """People's labels come before those that were accepted in bulk."""
    outdated = [label.conflict("outdated") for label in labels.held if label.outdated]
    listed = {each.tracklet for each in (*labels.conflicts, *outdated) if each.reason != "relabelled"}
    conflicts = [*labels.conflicts, *outdated, *(each for each in contradicted if each.tracklet not in listed)]
    in_bulk = {label.tracklet for label in labels.held if label.origin == "bulk"}
    return sorted(conflicts, key=lambda conflict: conflict.tracklet in in_bulk)


def _estimate(features: TrackletFeatures, chances: Floats, classes: Ints) -> tuple[float, list[float]]:
    """The expected share of the players' time that is named right: for all of them, and for each."""
    players, match = chances.shape[1] - 1, features.match
    seconds = features.seconds * ~np.isin(match.tracklets.ids, match.split)  # a split tracklet counts as its parts
    right = np.bincount(classes, seconds * chances[np.arange(len(features)), classes], players + 1)[:-1]
    unknown = np.bincount(classes, seconds * np.clip(1 - chances.sum(axis=1), 0, 1), players + 1)
    # Doubt about a named tracklet counts against that player. Unnamed time counts against all players equally.
    theirs = seconds @ chances[:, :-1] + unknown[:-1] + unknown[-1] / players
    return _share(right.sum(), theirs.sum()), list(map(_share, right, theirs, strict=False))


def _share(part: float, whole: float) -> float:
    return round(min(1.0, float(part / whole)), 4) if whole > 0 else 0.0
