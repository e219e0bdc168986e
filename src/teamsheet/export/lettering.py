"""Name tags for videos, in whichever installed font has the name's letters."""

import functools
import logging

import numpy as np
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont

from teamsheet.base.arrays import Picture
from teamsheet.export.colours import Colour, text_colour

log = logging.getLogger(__name__)


def draw_tag(text: str, colour: Colour, height: int) -> Picture:
    letters = [(letter, _sized(_font_with(letter), round(0.75 * height))) for letter in text]
    # Draw the text in one go, so that scripts such as Arabic can join their letters.
    if len({font.path for _, font in letters}) == 1:
        letters = [(text, letters[0][1])]
    lefts = height / 4 + np.cumsum([0, *(font.getlength(part) for part, font in letters)])
    tag = Image.new("RGB", (round(lefts[-1] + height / 4), height), colour)
    for left, (part, font) in zip(lefts.tolist(), letters, strict=False):
        ImageDraw.Draw(tag).text((left, 0.77 * height), part, text_colour(colour), font, anchor="ls")
    return np.asarray(tag)


def stamp(picture: Picture, tag: Picture, middle: float, bottom: float) -> None:
    """Draw the tag centred above the point (`middle`, `bottom`), moved if necessary to stay inside the picture."""
    tag = tag[: picture.shape[0], : picture.shape[1]]
    left, top = corner_for(tag.shape, picture.shape, middle, bottom)
    picture[top : top + tag.shape[0], left : left + tag.shape[1]] = tag


def corner_for(tag: tuple[int, ...], picture: tuple[int, ...], middle: float, bottom: float) -> tuple[int, int]:
    """The left and top at which `stamp` draws, given the two shapes."""
    left, top = min(middle - tag[1] / 2, picture[1] - tag[1]), min(bottom, picture[0]) - tag[0]
    return int(max(left, 0)), int(max(top, 0))


@functools.cache
def _sized(font: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font, size)


@functools.cache
def _font_with(letter: str) -> str:
    for path in _fonts():
        try:
            if FT2Font(path).get_char_index(ord(letter)):
                return path
        except OSError, RuntimeError:  # a font that FreeType cannot scale
            continue
    log.warning("No installed font has the letter %s. Install one, such as Noto Sans, and export again.", letter)
    return _fonts()[0]


@functools.cache
def _fonts() -> list[str]:
    return [str(font_manager.findfont("DejaVu Sans")), *sorted(font_manager.findSystemFonts())]
