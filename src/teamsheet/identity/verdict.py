"""From association's chances to names, and an estimate of how many are right."""

from collections.abc import Sequence

import numpy as np

from teamsheet.identity.cast import Cast
from teamsheet.identity.evidence import Belief, Examples
from teamsheet.identity.kits import kit_votes
from teamsheet.match import OTHER, Conflict, Label, Naming, Roster
from teamsheet.match.arrays import Floats, Ints
from teamsheet.match.naming import Summary


def decide(
    cast: Cast,
    belief: Belief,
    examples: Examples,
    held: Sequence[Label],
    conflicts: Sequence[Conflict],
    roster: Roster,
    min_confidence: float,
    digest: str,
) -> Naming:
    """Give every tracklet a player, "other" or no name, honouring each label that holds.

    A tracklet that was accepted in bulk is no surer than the model was of it.
    """
    chances, ids = belief.chances, cast.match.tracklets.ids
    classes, confidences = chances.argmax(axis=1), chances.max(axis=1).astype(np.float64)
    named = (confidences >= min_confidence) & (confidences > 0)
    unknown = np.clip(1 - chances.sum(axis=1), 0, 1)
    if examples.missing:
        new = ~named & (unknown > confidences)
        classes[new] = _likeliest_newcomer(cast, examples, roster)[new]
        confidences[new] = unknown[new] / examples.missing
    classes[examples.rows] = examples.classes

    rows = cast.match.tracklets.rows(label.tracklet for label in held)
    ranks = np.zeros(len(cast), np.int64)
    ranks[rows], named[rows] = 1 + np.arange(len(rows)), True
    accepted = np.zeros(len(cast), bool)
    accepted[rows] = [label.origin == "bulk" for label in held]
    confidences[rows] = [1 if label.confidence is None else label.confidence for label in held]
    answers = np.array([*roster.ids, OTHER])
    guesses = answers[classes]
    guesses[rows] = [label.answer for label in held]

    listed = {conflict.tracklet for conflict in conflicts if conflict.reason == "two places"}
    listed |= {label.tracklet for label in held if label.outdated}
    doubts = [Conflict(int(ids[row]), str(guesses[row]), "looks wrong") for row in belief.doubted]
    outdated = [Conflict(label.tracklet, label.answer, "outdated") for label in held if label.outdated]
    conflicts = [*conflicts, *outdated, *(doubt for doubt in doubts if doubt.tracklet not in listed)]
    in_bulk = set(ids[accepted].tolist())
    chances = chances.copy()
    chances[accepted, classes[accepted]] = np.minimum(chances[accepted, classes[accepted]], confidences[accepted])
    overall, each = _estimate(cast, chances, np.where(named, classes, examples.players))
    summary = Summary(
        digest=digest,
        estimate=overall,
        player_estimates=dict(zip(roster.ids, each, strict=True)),
        conflicts=sorted(conflicts, key=lambda conflict: conflict.tracklet in in_bulk),  # people's first
    )
    return Naming(ids, guesses, confidences, named, ranks, accepted, summary)


def _estimate(cast: Cast, chances: Floats, classes: Ints) -> tuple[float, list[float]]:
    """The time that is rightly named over the time that is a player's, for all and for each."""
    players = chances.shape[1] - 1
    seconds = cast.seconds * ~np.isin(cast.match.tracklets.ids, cast.match.split)  # its parts stand for it
    right = np.bincount(classes, seconds * chances[np.arange(len(cast)), classes], players + 1)[:-1]
    unknown = np.bincount(classes, seconds * np.clip(1 - chances.sum(axis=1), 0, 1), players + 1)
    # Doubt counts against the player whose name is given; unnamed time against everybody alike.
    theirs = seconds @ chances[:, :-1] + unknown[:-1] + unknown[-1] / players
    return _share(right.sum(), theirs.sum()), list(map(_share, right, theirs))


def _share(part: float, whole: float) -> float:
    return round(min(1.0, float(part / whole)), 4) if whole > 0 else 0.0


def _likeliest_newcomer(cast: Cast, examples: Examples, roster: Roster) -> Ints:
    """For each tracklet, the first player without a label in the team whose kit it seems to wear."""
    teams = np.unique([f"{player.team}/{player.role}" for player in roster], return_inverse=True)[1]
    missing = np.setdiff1d(np.arange(len(roster)), examples.found)
    team_mates = (teams[:, None] == teams[missing]).astype(np.float32)
    unseen = 0.2 * ~team_mates[examples.found].any(axis=0)  # an unfamiliar kit suits a team not yet seen
    newcomers: Ints = missing[(kit_votes(cast, examples)[:, :-1] @ team_mates + unseen).argmax(axis=1)]
    return newcomers
