"""Reading MOTChallenge text: frame, id, left, top, width, height and, optionally, a score."""

import io
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from teamsheet.match.arrays import Floats, Ints
from teamsheet.match.errors import TeamsheetError
from teamsheet.match.tables import read_text

LIMIT_MEGABYTES = 1000
_ROW_START = re.compile(r'^[ \t,;|"]*\d[\d.,]*"?[ \t,;|"]+-?\d', re.MULTILINE)
_EMPTY_CELL = re.compile(r"\d[,;\t] *[,;\t]+ *-?\d")


@dataclass(frozen=True, eq=False)
class MotBoxes:
    """One row a box, in order of frame."""

    frames: Ints
    ids: Ints
    boxes: Floats
    scores: Floats

    def at(self, frame: int) -> slice:
        return slice(*np.searchsorted(self.frames, [frame, frame + 1]))

    def take(self, rows: Ints) -> "MotBoxes":
        return MotBoxes(self.frames[rows], self.ids[rows], self.boxes[rows], self.scores[rows])


def read_mot(path: Path, frames: int) -> MotBoxes:
    """Read the boxes of a video that has this many frames."""
    text = read_text(path, LIMIT_MEGABYTES).replace("\r\n", "\n").replace("\r", "\n")
    start = _ROW_START.search(text)
    if start is None:
        raise TeamsheetError(f"{path} has no boxes. Expected rows of frame,id,left,top,width,height.")
    heading_lines, body = text.count("\n", 0, start.start()), text[start.start() :]
    if hole := _EMPTY_CELL.search(body):
        raise TeamsheetError(
            f"{path}, line {heading_lines + 1 + body.count(chr(10), 0, hole.start())}: a cell is empty."
        )
    first_row = body[: body.find("\n")]
    decimal_comma = "." if re.search(r"[;\t|]", first_row) and "." not in first_row else " "
    body = body.translate(str.maketrans(',;|"', decimal_comma + "   "))
    try:
        table = np.loadtxt(io.StringIO(body), ndmin=2)
    except ValueError:
        table = np.empty((0, 0))
    if table.shape[1] < 6 or not np.isfinite(table[:, :7]).all():
        line = heading_lines + _first_bad_line(body)
        raise TeamsheetError(
            f"{path}, line {line}: expected the numbers frame,id,left,top,width,height, and as many "
            "columns in every row."
        )
    table = table[np.argsort(table[:, 0], kind="stable")]
    if table[0, 0] < 1 or table[-1, 0] > frames or (table[:, :2] % 1).any():
        raise TeamsheetError(
            f"{path} has frames {table[0, 0]:g} to {table[-1, 0]:g}, but the video's are 1 to {frames}. "
            "Frames count from 1, and frames and ids are whole numbers."
        )
    table = table[(table[:, 4:6] > 0).all(axis=1)]
    if not len(table) or table[:, 4:6].max() <= 1:
        raise TeamsheetError(f"{path}: no box is over a pixel wide. Give boxes in pixels of the video.")
    scores = table[:, 6] if table.shape[1] > 6 else np.ones(len(table))
    return MotBoxes(table[:, 0].astype(np.int64), table[:, 1].astype(np.int64), table[:, 2:6], scores)


def _first_bad_line(body: str) -> int:
    width = len(body.split("\n", 1)[0].split())
    for line, row in enumerate(body.split("\n"), 1):
        try:
            values = np.array(row.partition("#")[0].split(), dtype=float)
        except ValueError:
            return line
        if len(values) and (len(values) != max(width, 6) or not np.isfinite(values[:7]).all()):
            return line
    return 1
