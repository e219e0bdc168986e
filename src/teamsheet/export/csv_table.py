"""CSV with one row for each box, for data analysis."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import repeat
from pathlib import Path

from teamsheet.base.arrays import Floats
from teamsheet.base.files import atomic, write_text
from teamsheet.export.result import SOURCES, Result
from teamsheet.pitch.metres import METRE_COLUMNS

COLUMNS = "frame,time,player,left,top,width,height,source,confidence,number,name,team,shot,replay,detected"


def csv_cells(texts: Iterable[str]) -> str:
    """Join users' text into CSV cells. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    line = io.StringIO()
    safe = ("'" + text if text.startswith(("=", "+", "-", "@")) else text for text in texts)
    csv.writer(line, lineterminator="").writerow(safe)
    return line.getvalue()


def write(result: Result, path: Path) -> None:
    result = result.with_ball()
    ids = list(result.tracks)
    people = [csv_cells([player.number, player.name, player.team]) for player in result.players]
    shot_cells = [f"{number},{replay:d}" for number, replay in enumerate(result.match.shots.replays.tolist(), 1)]
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join([COLUMNS, *METRE_COLUMNS * bool(result.metres)]) + "\n")
        for _, owners, rows in result.batches():
            times = result.match.timeline.times[rows.frames - 1]
            shots = result.match.shots.at(rows.frames)
            columns = (rows.frames, times, owners, *rows.boxes.T, rows.sources, rows.confidences, shots, rows.detected)
            more = repeat("", len(owners)) if result.metres is None else _cells(result.metres.of(ids, owners, rows))
            file.writelines(
                f"{frame},{time:.3f},{ids[owner]},{left:.1f},{top:.1f},{width:.1f},{height:.1f},"
                f"{SOURCES[source]},{sure:.3f},{people[owner]},{shot_cells[shot]},{detected:d}{metres}\n"
                for frame, time, owner, left, top, width, height, source, sure, shot, detected, metres in zip(
                    *(column.tolist() for column in columns), more, strict=True
                )
            )


def _cells(metres: Floats) -> Iterator[str]:
    return (f",{x:.2f},{y:.2f},{speed:.2f}".replace("nan", "") for x, y, speed in metres.tolist())


def write_frame_table(result: Result, path: Path, first: int) -> None:
    """Which frame of the match each picture of a sequence is. `first` is the number of its first picture."""
    times = result.match.timeline.times
    rows = (f"{n},{frame},{times[frame - 1]:.3f}\n" for n, frame in enumerate(result.frames.tolist(), first))
    write_text(path, "picture,frame,time\n" + "".join(rows))
