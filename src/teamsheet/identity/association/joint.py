"""The default association: it finds every person's path through the tracklets at once.

A *stranger* is somebody who can be told apart from the others but has no label yet. Strangers get paths too, so that
an unlabelled player's tracklets are not given to the team-mate who looks most like him.
"""

import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.identity.association.confidence import add_doubt
from teamsheet.identity.association.paths import path_chances
from teamsheet.identity.evidence import Belief, CosineCalibration, Evidence, Examples
from teamsheet.identity.features import TrackletFeatures
from teamsheet.identity.kits import chance_of_roster, fit_to_roster

# These were set by hand. `python -m benchmarks.fit ablations` shows what each gains.
SPARE_STRANGERS = 24
"""How many strangers there can be beyond the roster: officials, the bench, or an opposing team that is not on it."""
ROUNDS = 3
"""How often the paths are found, and each person's appearance is then worked out again from his path."""
SWEEPS = 3
"""How often belief propagation goes over all people, in each round."""
EXPLAINED_LOG_ODDS = 1.5
"""A tracklet that resembles somebody this much does not start a new stranger."""
SEED_SCORE_POWER = 4
"""A stranger starts from the tracklet with the most clear crops, times its detection score to this power."""
CLASSIFIER_SHARE = 0.3
"""The weight of the classifier's score. The rest goes to the tracklet's resemblance to the player's whole path."""
LABEL_ODDS, ACCEPTED_ODDS = 1e4, 10
"""What a person's label and a bulk accept count for. They are not proof here, so that a slip does not spread."""
HALF_LABEL_SECONDS = 1
"""A label on a tracklet this long has half its log odds. A short one is often a second box on somebody."""
NOBODY_ODDS, SPECTATOR_NOBODY_ODDS = 0.15, 10
"""The odds that a tracklet is none of the people. A close resemblance can outweigh even those of a spectator's."""
GLIMPSE_EVIDENCE = 0.5
"""The share of its log odds that a mere glimpse keeps."""
HALF_PATH_WEIGHT = 0.2
"""Resemblance to a path counts half if the path's other tracklets have this much weight."""
FULL_ROOM_PLAYERS = 2
"""With fewer players than this still unlabelled, a stranger in a team's kit becomes less likely to exist."""
MIN_EXISTENCE_ODDS = 0.03
"""The odds that he exists all the same, once every player has a label."""
OTHER_LABEL_TRUST = 0.97
"""The chance that a stranger is off the roster, if one of his tracklets is labelled "other"."""


def associate_jointly(features: TrackletFeatures, evidence: Evidence, examples: Examples) -> Belief:
    calibration = CosineCalibration.of(evidence.embeddings, features)
    on_roster = chance_of_roster(features, examples)
    seeds = _seed_strangers(features, evidence, examples, calibration)
    room = min(1, examples.missing / FULL_ROOM_PLAYERS)
    existence = np.r_[np.ones(len(examples.found)), 1 + MIN_EXISTENCE_ODDS - on_roster[seeds] * (1 - room)]
    chances = _find_paths(features, evidence, examples, calibration, seeds, existence)
    return add_doubt(features, examples, *_by_class(features, examples, chances, on_roster))


def _seed_strangers(
    features: TrackletFeatures, evidence: Evidence, examples: Examples, calibration: CosineCalibration
) -> Ints:
    """One tracklet for each person whom no label explains, the best seen first."""
    tracklets, embeddings = features.match.tracklets, evidence.embeddings
    explained = evidence.scores[:, :-1].max(axis=1) > EXPLAINED_LOG_ODDS
    explained[examples.rows[examples.classes < examples.players]] = explained[examples.mixed] = True
    worth = np.where(
        explained | (features.views < 1) | features.spectators,
        0,
        features.views * features.detection_scores**SEED_SCORE_POWER,
    )
    seeds: list[int] = []
    while worth.any() and len(seeds) < examples.missing + SPARE_STRANGERS:
        seed = int(worth.argmax())
        apart = (tracklets.first > tracklets.last[seed]) | (tracklets.last < tracklets.first[seed])
        worth[apart & (calibration(embeddings @ embeddings[seed]) > EXPLAINED_LOG_ODDS)] = worth[seed] = 0
        seeds.append(seed)
    return np.array(seeds, np.int64)


def _find_paths(
    features: TrackletFeatures,
    evidence: Evidence,
    examples: Examples,
    calibration: CosineCalibration,
    seeds: Ints,
    existence: Floats,
) -> Floats:
    """(person, tracklet) chances. The players who have a label come first, and then the strangers."""
    found = examples.found
    is_player = examples.classes < examples.players
    labelled, person = examples.rows[is_player], np.searchsorted(found, examples.classes[is_player])
    seconds = features.seconds[examples.rows]
    label_odds = np.where(examples.by_hand, LABEL_ODDS, ACCEPTED_ODDS) ** (seconds / (seconds + HALF_LABEL_SECONDS))
    nobody = np.where(features.spectators, SPECTATOR_NOBODY_ODDS, NOBODY_ODDS)
    weights = features.weights.copy()
    weights[examples.mixed] = 0

    chances: Floats = np.zeros((len(found) + len(seeds), len(features)), np.float32)
    chances[person, labelled] = chances[len(found) + np.arange(len(seeds)), seeds] = 1
    odds = np.empty_like(chances)
    for _ in range(ROUNDS):
        chances *= weights
        sums = chances @ evidence.embeddings
        for rows in features.batches:
            log_odds = _resemblance(sums, chances[:, rows], evidence.embeddings[rows], calibration)
            log_odds[: len(found)] += CLASSIFIER_SHARE * (evidence.scores[rows, found].T - log_odds[: len(found)])
            odds[:, rows] = np.exp(log_odds * (GLIMPSE_EVIDENCE + (1 - GLIMPSE_EVIDENCE) * weights[rows]))
        odds[:, examples.mixed] = 0
        odds[person, labelled] *= label_odds[is_player]
        odds[: len(found), examples.others] /= label_odds[~is_player]
        chances = path_chances(odds, nobody, existence, features.continuity, SWEEPS)
    return chances


def _resemblance(sums: Floats, shares: Floats, embeddings: Floats, calibration: CosineCalibration) -> Floats:
    """The log odds that each tracklet is each person, judged by that person's other tracklets.

    `sums` has each person's sum of all tracklets' embeddings, weighted by his `shares` of them.
    """
    dots = sums @ embeddings.T
    rest = np.sqrt(np.maximum((sums**2).sum(axis=1, keepdims=True) - 2 * shares * dots + shares**2, 1e-6))
    log_odds: Floats = calibration((dots - shares) / rest) * (rest / (rest + HALF_PATH_WEIGHT))
    return log_odds


def _by_class(
    features: TrackletFeatures, examples: Examples, chances: Floats, on_roster: Floats
) -> tuple[Floats, Floats]:
    """From chances by person to (tracklet, class) chances, and (tracklet, stranger) chances of an unlabelled player."""
    players, strangers = chances[: len(examples.found)], chances[len(examples.found) :]
    seconds = strangers @ features.seconds
    is_player = strangers @ (features.seconds * on_roster) / np.maximum(seconds, 1e-9)
    is_player *= (1 - OTHER_LABEL_TRUST * strangers[:, examples.others]).prod(axis=1)
    usual_seconds = np.sort(chances @ features.seconds)[::-1][: examples.players].mean() if len(chances) else 1
    lowered = fit_to_roster(is_player, np.minimum(seconds / max(usual_seconds, 1e-9), 1), examples.missing)
    is_player = lowered(is_player)

    by_class = np.zeros((len(features), examples.players + 1), np.float32)
    by_class[:, examples.found] = players.T
    by_class[:, -1] = (1 - is_player) @ strangers + (1 - chances.sum(axis=0)) * (1 - lowered(on_roster))
    return by_class, strangers.T * is_player
