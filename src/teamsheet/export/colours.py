"""A colour for each team, from its shirts."""

from collections import defaultdict
from itertools import chain, cycle

import cv2
import numpy as np

from teamsheet.base.arrays import Floats
from teamsheet.export.result import Result
from teamsheet.export.tiles import first_tile
from teamsheet.match import Track
from teamsheet.match.tracks import NO_ORIGIN

Colour = tuple[int, int, int]
NAMELESS: Colour = (150, 150, 150)
_OTHERS: list[Colour] = [(0, 100, 170), (200, 80, 0), (140, 60, 160), (80, 80, 80)]
"""For a team whose shirts give no colour of its own. They are distinct to the colour-blind."""
# These were set by hand, on the benchmark clips.
_TRACKLETS = 30
"""The shirts of this many of a team's tracklets are looked at, the longest first."""
_SHIRT = slice(40, 54), slice(40, 60)
"""Its rows and columns, in percent of a tile's. Higher up, a vest leaves much skin bare."""
_SAME_COLOUR = 22
"""Colours closer than this in CIELAB count as one."""
_LIT_QUANTILE = 0.3
"""A shirt's pixels below this quantile of lightness are left out, since folds are in shadow."""
_TRIED_PIXELS = 200
_LIGHT = 60
"""Above this lightness in CIELAB, black text is easier to read than white."""


def team_colours(result: Result) -> dict[str, Colour]:
    """By player id. Goalkeepers and referees have kits, and so colours, of their own."""
    members = defaultdict(list)
    for player in sorted(result.roster, key=lambda player: player.kind != "player"):
        members[player.team, player.kind].append(player.id)
    colours: dict[str, Colour] = {}
    spare = cycle(_OTHERS)
    for (_, kind), ids in members.items():
        worn = _shirt_colours(result, Track.join([result.tracks[id] for id in ids if id in result.tracks]))
        taken = set(colours.values()) if kind == "player" else set()
        free = (colour for colour in chain(worn, _OTHERS) if not any(_are_alike(colour, other) for other in taken))
        colours |= dict.fromkeys(ids, next(free, None) or next(spare))
    return colours


def text_colour(background: Colour) -> Colour:
    return (0, 0, 0) if _to_lab(np.array([background]))[0, 0] > _LIGHT else (255, 255, 255)


def _shirt_colours(result: Result, boxes: Track) -> list[Colour]:
    """The commonest colour on these boxes' shirts, and then the commonest of the rest, as on a striped shirt."""
    tracklets = result.match.tracklets
    rows, counts = np.unique(tracklets.rows_of(boxes.origins[boxes.origins != NO_ORIGIN]), return_counts=True)
    tiles = (first_tile(result.match, id) for id in tracklets.ids[rows[np.argsort(-counts)[:_TRACKLETS]]])
    shirts = [cv2.resize(tile, (100, 100))[_SHIRT].reshape(-1, 3) for tile in tiles if tile is not None]
    pixels = np.concatenate([np.empty((0, 3)), *shirts]).astype(np.float32)
    found: list[Colour] = []
    while len(pixels) and len(found) < 2:
        lab = _to_lab(pixels)
        near = np.linalg.norm(lab[:: -(-len(lab) // _TRIED_PIXELS), None] - lab, axis=2) < _SAME_COLOUR
        own = near[near.sum(axis=1).argmax()]
        red, green, blue = np.median(pixels[own & (lab[:, 0] >= np.quantile(lab[own, 0], _LIT_QUANTILE))], axis=0)
        found.append((round(red), round(green), round(blue)))
        pixels = pixels[~own]
    return found


def _are_alike(one: Colour, two: Colour) -> bool:
    return bool(np.linalg.norm(np.diff(_to_lab(np.array([one, two])), axis=0)) < _SAME_COLOUR)


def _to_lab(pixels: Floats) -> Floats:
    return np.asarray(cv2.cvtColor(pixels[None].astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[0], np.float32)
