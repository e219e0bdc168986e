"""Guessing from the kit alone whether somebody without a label is on the roster."""

from collections.abc import Callable

import numpy as np

from teamsheet.base.arrays import Floats
from teamsheet.identity.evidence import Examples
from teamsheet.identity.features import TrackletFeatures

# These were set by hand.
NEW_KIT_CHANCE_WHILE_MISSING, NEW_KIT_CHANCE = 0.7, 0.1
"""That somebody in a kit that no label has is on the roster, as a keeper is: while players lack a label, and after."""
SCORE_POWER = 6
"""That chance is multiplied by the detector's score to this power, since spectators get lower scores."""
USUAL_VISIBILITY, VISIBILITY_POWER = 0.8, 3
"""And by this power of how visible he is, up to the usual share, since people on a bench hide each other."""
SPECTATOR_SHARE = 0.05
"""The share of his chance that somebody keeps who stays off the field. Fans wear the kit too."""
PRIOR_VOTES = 0.5
"""It counts as much as this many labelled tracklets in the same kit."""
PLAYER_SCORES, WEAK_SHARE = (0.8, 0.92), 0.1
"""At the first mean detection score he keeps this share of his chance, and at the second all of it. Substitutes on a
bench wear the kit too, and score about 0.76 on the benchmark clips. Nineteen players in twenty score over 0.86."""
SPARE_PLACES = 0.2
"""The strangers may add up to this many more players than the roster has left."""
_ODDS_FACTORS = np.geomspace(1, 0.01, 30).tolist()
"""Tried in turn to make them fit."""


def chance_of_roster(features: TrackletFeatures, examples: Examples, known: Floats, missing: int) -> Floats:
    """`known` has the (tracklet, player) chances of those who are known by a label or a number."""
    worn = known.T @ (features.kits * features.weights[:, None])
    kits = features.kits
    players = (worn / (worn.sum(axis=1, keepdims=True) + 1e-9)).sum(axis=0) + kits[examples.team_rows].sum(axis=0)
    votes = kits @ (features.view_model.affinity @ np.column_stack([players, kits[examples.others].sum(axis=0)]))
    prior = (
        NEW_KIT_CHANCE_WHILE_MISSING if missing else NEW_KIT_CHANCE
    ) * features.match.crops.mean_scores**SCORE_POWER
    in_view = np.minimum(features.visibility / USUAL_VISIBILITY, 1) ** VISIBILITY_POWER
    chance: Floats = (PRIOR_VOTES * prior * in_view + votes[:, 0]) / (PRIOR_VOTES + votes.sum(axis=1))
    chance *= np.interp(features.match.crops.mean_scores, PLAYER_SCORES, (WEAK_SHARE, 1))
    return np.where(features.spectators, SPECTATOR_SHARE * chance, chance)


def fit_to_roster(chances: Floats, sizes: Floats, missing: float) -> Callable[[Floats], Floats]:
    """A function that lowers chances of being on the roster, until these strangers fill at most the `missing` places.

    A stranger's size is the share of a place that he takes.
    """

    def lowered(chance: Floats, factor: float) -> Floats:
        lower: Floats = factor * chance / (1 - (1 - factor) * chance)
        return lower

    fitting = (factor for factor in _ODDS_FACTORS if lowered(chances, factor) @ sizes <= missing + SPARE_PLACES)
    factor = next(fitting, _ODDS_FACTORS[-1])
    return lambda chance: lowered(chance, factor)
