"""Drawing a pitch and its players."""

import cv2
import numpy as np

from teamsheet.base.arrays import Floats, Picture

_Colour = tuple[int, int, int]
KITS: dict[str, tuple[_Colour, _Colour]] = {
    "Red": ((205, 35, 45), (245, 245, 245)),
    "Blue": ((35, 70, 200), (20, 25, 60)),
}
_SKINS = [(250, 214, 180), (205, 150, 105), (140, 90, 55), (85, 55, 35)]
_HAIRS = [(20, 15, 15), (110, 65, 25), (235, 205, 110), (190, 80, 30), (200, 200, 200)]
_BOOTS = [(15, 15, 15), (250, 250, 250), (255, 130, 0), (250, 240, 40), (255, 80, 190), (40, 230, 230), (150, 60, 220)]
PITCH_SIZE = (1900, 540)
_LEFT, _RIGHT, _FAR, _NEAR = 40, 1860, 100, 528
_CIRCLE_ROW, _CIRCLE_AXES, _BOX_DEPTH, _BOX_FAR, _BOX_NEAR = 310, (170, 70), 260, 190, 440
"""The markings, in pixels."""
_PIXELS_A_METRE = 52 * np.array([1, -_CIRCLE_AXES[1] / _CIRCLE_AXES[0]])
"""It is seen from far away, so one scale holds everywhere. This one makes the players about 1.9 m tall."""


def pitch_metres(pixels: Floats) -> Floats:
    """The true place of points of the drawn pitch. A pixel's centre is half a pixel on from its index."""
    places: Floats = (pixels - 0.5 - ((_LEFT + _RIGHT) / 2, (_FAR + _NEAR) / 2)) / _PIXELS_A_METRE
    return places


def describe_pitch() -> dict[str, object]:
    """As the file that `calibrate --pitch` takes."""

    def at(x: float, y: float) -> list[float]:
        return list(pitch_metres(np.array([x, y]) + 0.5).round(3).tolist())

    middle, inner = (_LEFT + _RIGHT) / 2, {"left": _LEFT + _BOX_DEPTH, "right": _RIGHT - _BOX_DEPTH}
    lines, landmarks = [[at(x, _FAR), at(x, _NEAR)] for x in (_LEFT, middle, _RIGHT)], {}
    for side, edge, box, turn in (("far", _FAR, _BOX_FAR, -1), ("near", _NEAR, _BOX_NEAR, 1)):
        lines.append([at(_LEFT, edge), at(_RIGHT, edge)])
        landmarks[f"{side} end of the halfway line"] = at(middle, edge)
        landmarks[f"{side} centre circle on the halfway line"] = at(middle, _CIRCLE_ROW + turn * _CIRCLE_AXES[1])
        for end, line in (("left", _LEFT), ("right", _RIGHT)):
            lines.append([at(line, box), at(inner[end], box), at(inner[end], _CIRCLE_ROW)])
            landmarks[f"{side} {end} corner"] = at(line, edge)
            landmarks[f"{side} {end} box on the goal line"] = at(line, box)
            landmarks[f"{side} {end} corner of the box"] = at(inner[end], box)
    length, width = (2 * metres for metres in at(_RIGHT, _FAR))
    circle = {"centre": at(middle, _CIRCLE_ROW), "radius": at(middle + _CIRCLE_AXES[0], 0)[0]}
    return {"length": length, "width": round(width, 1), "lines": lines, "arcs": [circle], "landmarks": landmarks}


def draw_pitch(random: np.random.Generator) -> Picture:
    width, height = size = PITCH_SIZE
    stripes = 10 * (np.arange(width) // 95 % 2)[:, None]
    grain = cv2.resize(random.normal(0, 5, (height // 3, width // 3)), size)[..., None]
    pitch: Picture = np.clip(np.add((62, 135, 58), stripes) + grain, 0, 255).astype(np.uint8)
    crowd = random.integers(30, 150, (8, width // 7, 3), np.uint8)
    pitch[:56] = cv2.resize(crowd, (width, 56), interpolation=cv2.INTER_NEAREST)
    white = (235, 240, 235)
    cv2.rectangle(pitch, (_LEFT, _FAR), (_RIGHT, _NEAR), white, 2)
    cv2.line(pitch, (width // 2, _FAR), (width // 2, _NEAR), white, 2)
    cv2.ellipse(pitch, (width // 2, _CIRCLE_ROW), _CIRCLE_AXES, 0, 0, 360, white, 2, cv2.LINE_AA)
    for left in (_LEFT, _RIGHT - _BOX_DEPTH):
        cv2.rectangle(pitch, (left, _BOX_FAR), (left + _BOX_DEPTH, _BOX_NEAR), white, 2)
    return pitch


def draw_player(picture: Picture, box: Floats, team: str, number: int, stride: float) -> None:
    """Draw one player. Team-mates differ in their number, which also selects their skin, hair and boots."""
    shirt, shorts = KITS[team]
    skin, hair, boots = (options[number % len(options)] for options in (_SKINS, _HAIRS, _BOOTS))
    middle, top, height = box[0] + box[2] / 2, box[1], box[3]

    def at(x: float, y: float) -> tuple[int, int]:
        return round(middle + x * height), round(top + y * height)

    def limb(start: tuple[float, float], end: tuple[float, float], colour: _Colour, width: float) -> None:
        cv2.line(picture, at(*start), at(*end), colour, max(1, round(width * height)), cv2.LINE_AA)

    for side in (-1, 1):
        foot = side * (0.08 + 0.05 * np.sin(stride))
        limb((side * 0.06, 0.6), (foot, 0.78), skin, 0.07)
        limb((foot, 0.8), (foot, 0.92), shirt, 0.07)
        limb((foot, 0.96), (foot + 0.04, 0.96), boots, 0.07)
        limb((side * 0.13, 0.23), (side * 0.18, 0.47 + 0.04 * side * np.sin(stride)), skin, 0.05)
    cv2.rectangle(picture, at(-0.12, 0.5), at(0.12, 0.65), shorts, cv2.FILLED)
    cv2.rectangle(picture, at(-0.13, 0.19), at(0.13, 0.52), shirt, cv2.FILLED)
    radius = round(0.085 * height)
    cv2.circle(picture, at(0, 0.095), radius, skin, cv2.FILLED, cv2.LINE_AA)
    cv2.ellipse(picture, at(0, 0.085), (radius, radius), 0, 180, 360, hair, cv2.FILLED, cv2.LINE_AA)
    text = str(number)
    scale = height / (115 if number < 10 else 170)
    corner = at(-0.085 if number < 10 else -0.125, 0.44)
    cv2.putText(picture, text, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, (255, 255, 255), 2, cv2.LINE_AA)
