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


def draw_pitch(size: tuple[int, int], random: np.random.Generator) -> Picture:
    width, height = size
    stripes = 10 * (np.arange(width) // 95 % 2)[:, None]
    grain = cv2.resize(random.normal(0, 5, (height // 3, width // 3)), size)[..., None]
    pitch: Picture = np.clip(np.add((62, 135, 58), stripes) + grain, 0, 255).astype(np.uint8)
    crowd = random.integers(30, 150, (8, width // 7, 3), np.uint8)
    pitch[:56] = cv2.resize(crowd, (width, 56), interpolation=cv2.INTER_NEAREST)
    white = (235, 240, 235)
    cv2.rectangle(pitch, (40, 100), (width - 40, height - 12), white, 2)
    cv2.line(pitch, (width // 2, 100), (width // 2, height - 12), white, 2)
    cv2.ellipse(pitch, (width // 2, 310), (170, 70), 0, 0, 360, white, 2, cv2.LINE_AA)
    for left in (40, width - 300):
        cv2.rectangle(pitch, (left, 190), (left + 260, 440), white, 2)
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
