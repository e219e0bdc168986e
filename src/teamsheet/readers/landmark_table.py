"""Reading landmarks from a table: frame, x and y in pixels, and pitch_x and pitch_y in metres."""

import re
from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Floats
from teamsheet.base.errors import TeamsheetError
from teamsheet.readers.tables import find_columns, headed_tables, possible_readings

LIMIT_MEGABYTES, MAX_ROWS, MAX_FRAMES = 1, 2000, 100
_HEADINGS = {
    "frame": ("frame", "frameno", "framenumber"),
    "x": ("x", "pixelx", "imagex"),
    "y": ("y", "pixely", "imagey"),
    "pitch_x": ("pitchx", "courtx", "fieldx"),
    "pitch_y": ("pitchy", "courty", "fieldy"),
}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)
_EDGE_SHARE = 0.05
"""A landmark may lie outside the picture by this share of it, as where two lines would cross. Set by hand."""


def read_landmark_table(path: Path, frames: int, size: tuple[int, int]) -> Floats:
    """Those five columns, for a video of this many frames and this size. Repeated rows count once."""
    tables = headed_tables(path, possible_readings(path, LIMIT_MEGABYTES), _header_columns)
    if not tables or not tables[0].body:
        raise TeamsheetError(f"{path} needs the header {','.join(_HEADINGS)}, and a row for each landmark.")
    rows = {line: _row(f"{path}, line {line}", cells) for line, cells in tables[0].records().items()}
    for line, (frame, *pixel, _, _) in rows.items():
        if frame % 1 or not 1 <= frame <= frames:
            raise TeamsheetError(f"{path}, line {line}: the match has frames 1 to {frames}, not {frame:g}.")
        if (np.abs(np.divide(pixel, size) - 0.5) > 0.5 + _EDGE_SHARE).any():
            raise TeamsheetError(f"{path}, line {line}: x and y must be pixels of the video, {size[0]}x{size[1]}.")
    table = np.array(list(dict.fromkeys(rows.values())))
    if len(table) > MAX_ROWS or len(np.unique(table[:, 0])) > MAX_FRAMES:
        raise TeamsheetError(f"{path} is over the limit of {MAX_ROWS} landmarks on {MAX_FRAMES} frames.")
    if table[:, 1:3].max() <= 1:
        raise TeamsheetError(f"{path}: x and y must be pixels of the video, not shares of it.")
    return table


def _header_columns(cells: list[str]) -> dict[str, int]:
    columns = find_columns(cells, _HEADINGS)
    return columns if len(columns) == len(_HEADINGS) else {}


def _row(where: str, cells: dict[str, str]) -> tuple[float, ...]:
    texts = {field: cells.get(field, "").replace("\N{MINUS SIGN}", "-").removeprefix("'") for field in _HEADINGS}
    for field, text in texts.items():
        if not _NUMBER.fullmatch(text):
            raise TeamsheetError(f"{where}: `{field}` must be a plain number, not {text!r}.")
    return tuple(float(text.replace(",", ".")) for text in texts.values())
