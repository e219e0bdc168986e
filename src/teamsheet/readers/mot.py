"""Reading MOTChallenge text: frame, id, left, top, width, height and, optionally, a score."""

import io
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.base.boxes import areas, clip
from teamsheet.base.errors import TeamsheetError
from teamsheet.readers.tables import find_columns, read_text

LIMIT_MEGABYTES = 1000
_ROW_START = re.compile(r'^[ \t,;|"]*\d[\d.,]*"?[ \t,;|"]+-?\d', re.MULTILINE)
_EMPTY_CELL = re.compile(r"\d[,;\t] *[,;\t]+ *-?\d")
_HEADINGS = {
    "frame": ("frame", "frameid", "frameno", "framenumber", "framenum", "frameidx", "frameindex", "imageid"),
    "id": ("trackid", "trackerid", "objectid", "playerid", "id", "track"),
    "left": ("left", "bbleft", "bboxleft", "x1", "xmin", "xtl", "x", "bboxx"),
    "top": ("top", "bbtop", "bboxtop", "y1", "ymin", "ytl", "y", "bboxy"),
    "width": ("width", "bbwidth", "bboxwidth", "w", "bboxw"),
    "height": ("height", "bbheight", "bboxheight", "h", "bboxh"),
    "right": ("right", "x2", "xmax", "xbr"),
    "bottom": ("bottom", "y2", "ymax", "ybr"),
    "centre_x": ("cx", "xc", "xcenter", "centerx", "xcentre", "centrex"),
    "centre_y": ("cy", "yc", "ycenter", "centery", "ycentre", "centrey"),
    "score": ("score", "conf", "confidence"),
}
_PEDESTRIAN, _LAST_CLASS = 1, 13
"""Class numbers in the ground truth of MOT16 to MOT20. TrackEval scores only pedestrians."""
_MOST_OUTSIDE = 0.1
"""A file does not fit its video if more than this share of its boxes lie mostly outside the picture. The box
files of all the benchmark clips pass."""
_FEWEST_TO_COMPARE = 20
"""With fewer boxes, their spread is not used to tell corners from sizes. Set by hand."""


@dataclass(frozen=True, eq=False)
class MotBoxes:
    """One row a box, in order of frame."""

    frames: Ints
    ids: Ints
    boxes: Floats
    scores: Floats

    def at(self, frame: int) -> slice:
        return slice(*np.searchsorted(self.frames, [frame, frame + 1]))

    def take(self, rows: Ints) -> MotBoxes:
        return MotBoxes(self.frames[rows], self.ids[rows], self.boxes[rows], self.scores[rows])


def read_mot(path: Path, frames: int, size: tuple[int, int] | None = None) -> MotBoxes:
    """Read the boxes of a video with this many frames. If the file has a header, it says which column is which.

    If `size` is given, the boxes are checked against a picture of that size.
    """
    header, table = _read_table(path)
    named = _as_the_header_says(header, table)
    table = _without_ignored(table if named is None else named)
    table = table[np.argsort(table[:, 0], kind="stable")]
    if len(table) and (table[0, 0] < 1 or table[-1, 0] > frames or (table[:, :2] % 1).any()):
        raise TeamsheetError(
            f"{path} has frames {table[0, 0]:g} to {table[-1, 0]:g}, but the video's are 1 to {frames}. "
            "Frames count from 1, and frames and ids are whole numbers."
        )
    table = table[(table[:, 4:6] > 0).all(axis=1)]
    if not len(table) or table[:, 4:6].max() <= 1:
        raise TeamsheetError(f"{path}: no box is over a pixel wide. Give boxes in pixels of the video.")
    if size:
        _check_fit(path, table[:, 2:6], size, has_header=named is not None)
    scores = table[:, 6] if table.shape[1] > 6 else np.ones(len(table))
    return MotBoxes(table[:, 0].astype(np.int64), table[:, 1].astype(np.int64), table[:, 2:6], scores)


def _read_table(path: Path) -> tuple[list[str], Floats]:
    """Return the cells of the header, which is the last line above the numbers, and the table of numbers."""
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
    header = _header(text[: start.start()])
    table = _numbers(body)
    if not table.size and "frame" in (named := find_columns(header, _HEADINGS)):  # later columns may hold text
        table = _numbers(body, range(1 + max(named.values())))
    if table.shape[1] < 6 or not np.isfinite(table[:, :7]).all():
        line = heading_lines + _first_bad_line(body)
        raise TeamsheetError(
            f"{path}, line {line}: expected the numbers frame,id,left,top,width,height, and as many "
            "columns in every row."
        )
    return header, table


def _header(above: str) -> list[str]:
    """Split the last line with text into cells. The first cell is empty if it heads a data frame's index column."""
    line = re.sub(r'["<>#]', "", next((line for line in above.split("\n")[::-1] if re.search(r"\w", line)), ""))
    return re.split(r"[,;\t|]", line) if re.search(r"[,;\t|]", line) else line.split()


def _numbers(body: str, columns: range | None = None) -> Floats:
    try:
        return np.loadtxt(io.StringIO(body), ndmin=2, usecols=columns)
    except ValueError:
        return np.empty((0, 0))


def _as_the_header_says(header: list[str], table: Floats) -> Floats | None:
    """Rearrange the table into MOTChallenge's columns. Return None if the header does not name a frame and a box."""
    blank = next((at for at, cell in enumerate(header) if cell.strip()), 0)
    header = header[blank:] if len(header) > table.shape[1] else header  # empty columns, left of the table
    at = find_columns(header[: table.shape[1]], _HEADINGS)
    if "frame" not in at:
        return None
    column = {name: table[:, place] for name, place in at.items()}
    box: dict[str, Floats] = {}
    for low, length, high, centre in (("left", "width", "right", "centre_x"), ("top", "height", "bottom", "centre_y")):
        if {centre, length} <= at.keys() and low not in at:
            box |= {low: column[centre] - column[length] / 2, length: column[length]}
        elif {low, high} <= at.keys():
            box |= {low: column[low], length: column[high] - column[low]}
        elif {low, length} <= at.keys():
            box |= {low: column[low], length: column[length]}
        else:
            return None
    sides = [box[name] for name in ("left", "top", "width", "height")]
    if [at.get(name) for name in ("frame", "id", "left", "top", "width", "height")] == list(range(6)):
        return table if at.get("score", 6) == 6 else np.column_stack([table[:, :6], column["score"]])
    ones = np.ones(len(table))
    return np.column_stack([column["frame"], column.get("id", -ones), *sides, column.get("score", ones)])


def _without_ignored(table: Floats) -> Floats:
    """Drop the rows of a ground-truth file that TrackEval ignores.

    Ground truth has a flag of 0 or 1 in place of the score and, from MOT16 on, a class.
    """
    if table.shape[1] < 7 or not np.isin(table[:, 6], (0, 1)).all() or not table[:, 6].any():
        return table
    has_classes = table.shape[1] == 9 and np.isin(table[:, 7], range(1, _LAST_CLASS + 1)).all()
    kept: Floats = table[(table[:, 6] == 1) & (table[:, 7] == _PEDESTRIAN if has_classes else True)]
    return kept


def _check_fit(path: Path, boxes: Floats, size: tuple[int, int], has_header: bool) -> None:
    outside = (areas(clip(boxes, *size)) < areas(boxes) / 2).mean() > _MOST_OUTSIDE
    sides = boxes[:, 2:] - boxes[:, :2]
    # If the last two columns are really the far corner, they grow as the box moves right and down. A size does not.
    moves_along = len(boxes) >= _FEWEST_TO_COMPARE and (sides.std(axis=0) < boxes[:, :2].std(axis=0) / 2).any()
    if not has_header and (sides > 0).all() and (moves_along or (outside and (boxes[:, 2:] <= size).all())):
        raise TeamsheetError(
            f"{path} seems to give each box's far corner, and not its width and height. Add a first line that says "
            "which: frame,id,x1,y1,x2,y2 or frame,id,left,top,width,height."
        )
    if outside:
        right, bottom = (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
        raise TeamsheetError(
            f"{path} has boxes out to {right:.0f}, {bottom:.0f}, but the video is {size[0]}x{size[1]}. Give the boxes "
            "of this video, in pixels of the picture as a player shows it."
        )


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
