"""The report's heat maps and running figures."""

import base64
from typing import Any

import cv2
import numpy as np

from teamsheet.base.arrays import Floats, Picture
from teamsheet.base.times import clock
from teamsheet.export.result import Result
from teamsheet.pitch.drawing import Plan
from teamsheet.pitch.metres import Metres
from teamsheet.video.stills import encode_still

KM_H = 3.6
"""Kilometres an hour in a metre a second."""
_WIDTH, _BLUR = 360, 7
"""Of a heat map, in pixels. Set by hand."""


def running(result: Result, metres: Metres) -> dict[str, Any]:
    match, plan = result.match, Plan(metres.pitch)
    live = match.timeline.durations[result.frames[~match.shots.is_replay(result.frames)] - 1].sum()
    background, players, unmeasured = plan.picture(_WIDTH), [], []
    for player in result.roster:
        movement = metres.movements.get(player.id)
        if movement is None or not movement.is_measured.any():
            unmeasured.append(player.title)
            continue
        totals, places = movement.totals(match, metres.pitch), movement.places[movement.is_measured]
        figures = {
            "Measured for": clock(totals.seconds),
            "Share of the match": f"{totals.seconds / live:.0%}",
            "Distance": f"{totals.distance:.0f} m",
            "Distance a minute": f"{60 * totals.distance / totals.seconds:.0f} m",
            "Top speed": f"{KM_H * totals.top_speed:.1f} km/h",
            "Sprints": totals.sprints,
        }
        jpeg = base64.b64encode(encode_still(_heat_map(background, plan.shares(places)))).decode()
        players.append({"title": player.title, "figures": figures, "heat_map": f"data:image/jpeg;base64,{jpeg}"})
    return {"players": players, "unmeasured": unmeasured, "sprint": f"{KM_H * metres.pitch.sprint_speed:.3g}"}


def _heat_map(background: Picture, shares: Floats) -> Picture:
    """From yellow to red where he was longest. The square root keeps a run visible beside a long stand."""
    counts = np.histogramdd(shares[:, ::-1], background.shape[:2], [(0, 1), (0, 1)])[0]
    density = cv2.GaussianBlur(counts, (0, 0), _BLUR)
    heat = np.sqrt(density / max(density.max(), 1e-9))[..., None]
    colours, opacity = (255, 235, 60) + heat * (-20, -205, -30), np.minimum(2 * heat, 0.9)
    return np.asarray(background * (1 - opacity) + colours * opacity, np.uint8)
