"""What to preselect for a tracklet that the association cannot name. A guess is never exported."""

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.identity.evidence import Examples
from teamsheet.identity.features import TrackletFeatures
from teamsheet.identity.numbers import PLACES
from teamsheet.match import Tracklets
from teamsheet.match.naming import SURE_CONFIDENCE

# These were set by hand, from labelling rugby-tv and soccer-broadcast by eye.
_UNSEEN_KIT_FIT = 0.2
"""How well a team or role that nobody has been found in fits a kit that is nobody's yet."""
_FOUND_ODDS = 0.1
"""That somebody whom the association takes for a stranger is a player who has been found, against one who has not."""
_SHARED_FRAMES = 5
"""A player is elsewhere if he shares more frames than this with the tracklet."""


def best_guesses(features: TrackletFeatures, examples: Examples, chances: Floats, rows: Ints) -> tuple[Ints, Floats]:
    """For these tracklets, the likeliest player and his chance.

    The chance of a stranger is shared out by kit and by any number that was read, among those who are not elsewhere.
    """
    roster, players = examples.roster, chances[:, :-1]
    owners = np.where(players.max(axis=1) >= SURE_CONFIDENCE, players.argmax(axis=1), -1)
    owners[examples.rows] = np.where(examples.classes < len(roster), examples.classes, -1)
    is_found = np.isin(np.arange(len(roster)), owners)
    sorts = np.unique([f"{player.team}/{player.kind}" for player in roster], return_inverse=True)[1]
    numbers = np.array([PLACES.get(player.number, -1) for player in roster])

    by_number = np.zeros(players.shape, np.float32)
    by_number[features.numbers.rows] = features.numbers.log_odds[:, numbers] * (numbers >= 0)
    odds = _kit_fits(features, examples, owners, sorts, rows) * np.exp(by_number[rows])
    odds *= np.where(is_found, _FOUND_ODDS, 1) * ~_are_elsewhere(features.match.tracklets, owners, rows, len(roster))
    strange = np.maximum(1 - chances[rows].sum(axis=1, keepdims=True), 0)
    shares = strange * odds / (odds.sum(axis=1, keepdims=True) + 1e-9)
    # Any free placeholder of the right team will do for a newcomer, so the first stands for them all.
    is_free = ~is_found & (numbers < 0)
    alike = np.where(is_free, np.bincount(sorts, is_free)[sorts], 1)
    best = (players[rows] + shares * alike).argmax(axis=1)
    return best, np.where(is_found[best], players[rows, best], shares[np.arange(len(rows)), best])


def _kit_fits(features: TrackletFeatures, examples: Examples, owners: Ints, sorts: Ints, rows: Ints) -> Floats:
    """(row, player): from 0 to 1, how much the kit is that of the player's team and role."""
    roster, known = examples.roster, np.flatnonzero(owners >= 0)
    is_outfield = np.array([player.kind == "player" for player in roster])
    in_team = (examples.teams[:, None] == roster.team_places) & is_outfield
    worn = features.kits[known].T @ np.eye(sorts.max() + 1, dtype=np.float32)[sorts[owners[known]]]
    worn = worn[:, sorts] + features.kits[examples.team_rows].T @ in_team
    fits = features.kits[rows] @ (features.view_model.affinity @ (worn / (worn.sum(axis=0) + 1e-9)))
    unseen = _UNSEEN_KIT_FIT * ~worn.any(axis=0) * np.maximum(1 - fits.max(axis=1, keepdims=True), 0)
    both: Floats = (fits + unseen) ** 2 + 1e-6
    return both


def _are_elsewhere(tracklets: Tracklets, owners: Ints, rows: Ints, players: int) -> Bools:
    """(row, player): whether a tracklet that is surely his is on screen at the same time."""
    elsewhere = np.zeros((len(rows), players), bool)
    for player in np.unique(owners[owners >= 0]):
        own = np.flatnonzero(owners == player)
        latest_ends = np.r_[0, np.maximum.accumulate(tracklets.last[own])]
        started = np.searchsorted(tracklets.first[own], tracklets.last[rows] - _SHARED_FRAMES)
        elsewhere[:, player] = latest_ends[started] > tracklets.first[rows] + _SHARED_FRAMES
    return elsewhere
