"""Reading a pitch from its YAML description. docs/metres.md has the format."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import yaml
from pydantic import BaseModel, Field, ValidationError

from teamsheet.base.arrays import Floats
from teamsheet.base.errors import TeamsheetError
from teamsheet.match.work.landmarks import Pitch, Place
from teamsheet.readers.tables import read_text

_FOLDER = Path(__file__).with_name("built_in")
BUILT_IN = tuple(sorted(path.stem for path in _FOLDER.glob("*.yaml")))
_OTHER_NAMES = {"football": "soccer", "rugby-union": "rugby", "fiba": "basketball", "basketball-fiba": "basketball"}
_OTHER_NAMES |= {"nba": "basketball-nba"}
MAX_METRES, MAX_ITEMS, _LIMIT_MEGABYTES = 500, 200, 1
"""The longest side, and the most lines, arcs and landmarks. A polo field is 275 m long."""
_ARC_STEP_DEGREES = 6
"""A chord of this angle is within 13 mm of soccer's centre circle."""
_FROM_EDGE = re.compile(r"(-?)(end|side)([+-]\d+(?:\.\d+)?)?")
_SIZE = re.compile(r"(\d+(?:[.,]\d+)?)\s*m?\s*[x×*]\s*(\d+(?:[.,]\d+)?)\s*m?")  # noqa: RUF001

_Length = Annotated[float, Field(gt=0, le=MAX_METRES)]
_Point = tuple[float | str, float | str]


class _Arc(BaseModel, extra="forbid", allow_inf_nan=False):
    centre: _Point
    radius: _Length
    degrees: tuple[Annotated[float, Field(ge=-360, le=360)], Annotated[float, Field(ge=-360, le=360)]] = (0, 360)


class _Description(BaseModel, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True):
    length: _Length
    width: _Length
    mirror: bool = False
    sprint_speed: _Length = 7.0
    """25.2 km/h, the usual threshold in soccer."""
    lines: list[Annotated[list[_Point], Field(min_length=2, max_length=MAX_ITEMS)]] = Field([], max_length=MAX_ITEMS)
    arcs: list[_Arc] = Field([], max_length=MAX_ITEMS)
    landmarks: dict[str, _Point] = Field(min_length=1, max_length=MAX_ITEMS)


def parse_size(text: str) -> tuple[float, float]:
    found = _SIZE.fullmatch(text.strip().lower())
    if found is None:
        raise TeamsheetError(f"The size should be the length and the width in metres, such as 100x64, not {text!r}.")
    return float(found[1].replace(",", ".")), float(found[2].replace(",", "."))


def read_pitch(name: str | Path, size: tuple[float, float] | None = None) -> Pitch:
    """`name` is that of a built-in pitch, or a file. `size` replaces its length and width."""
    plain = re.sub(r"[\s_]+", "-", str(name).strip().lower())
    plain = _OTHER_NAMES.get(plain, plain)
    path = _FOLDER / f"{plain}.yaml" if plain in BUILT_IN else Path(name)
    if not path.is_file():
        raise TeamsheetError(f"There is no pitch {str(name)!r}. Choose from {', '.join(BUILT_IN)}, or give a file.")
    try:
        given = _Description.model_validate(yaml.safe_load(read_text(path, _LIMIT_MEGABYTES)))
    except yaml.YAMLError as error:
        raise TeamsheetError(f"{path} is not YAML that can be read: {error}") from error
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its top level"
        raise TeamsheetError(f"{path} does not describe a pitch, at {where}: {first['msg']}.") from error
    if size and not 0 < size[1] <= size[0] <= MAX_METRES:
        raise TeamsheetError(f"The size is the length and then the width, each up to {MAX_METRES} m, such as 100x64.")
    return _laid_out(given, size or (given.length, given.width), path)


def _laid_out(given: _Description, size: tuple[float, float], path: Path) -> Pitch:
    def metres(value: float | str) -> float:
        if not isinstance(value, str) and abs(value) <= MAX_METRES:
            return value
        if found := _FROM_EDGE.fullmatch(str(value).replace(" ", "").lower()):
            return float(f"{found[1]}{size[found[2] == 'side'] / 2}") + float(found[3] or 0)
        raise TeamsheetError(f"{path}: {value!r} should be metres from the centre, or such as `end - 11` or `side`.")

    def place(point: _Point) -> Floats:
        return np.array([metres(value) for value in point])

    lines = [np.array([place(point) for point in line]) for line in given.lines]
    for arc in given.arcs:
        steps = 1 + int(np.ceil(abs(arc.degrees[1] - arc.degrees[0]) / _ARC_STEP_DEGREES))
        turns = np.radians(np.linspace(*arc.degrees, max(steps, 2)))
        lines.append(place(arc.centre) + arc.radius * np.column_stack([np.cos(turns), np.sin(turns)]))
    landmarks = {" ".join(name.split()): _rounded(place(point)) for name, point in given.landmarks.items()}
    if given.mirror:
        if min(min(at) for at in landmarks.values()) < 0:
            raise TeamsheetError(f"The landmarks of {path.stem} do not fit into a quarter of {size[0]:g}x{size[1]:g}.")
        lines = [line * (x, y) for line in lines for x in (1, -1) for y in (1, -1)]
        landmarks = dict(each for name, at in landmarks.items() for each in _mirrored(name, at))
    drawn = dict.fromkeys(tuple(map(_rounded, line)) for line in lines)
    return Pitch(path.stem, *size, tuple(drawn), tuple(landmarks.items()), given.sprint_speed)


def _mirrored(name: str, at: Place) -> Iterator[tuple[str, Place]]:
    for end, x in (("left ", -at[0]), ("right ", at[0])) if at[0] else (("", 0.0),):
        for side, y in (("far ", at[1]), ("near ", -at[1])) if at[1] else (("", 0.0),):
            yield f"{side}{end}{name}", (x, y)


def _rounded(place: Floats) -> Place:
    """To the millimetre, and with no negative zero."""
    x, y = (place.round(3) + 0.0).tolist()
    return x, y
