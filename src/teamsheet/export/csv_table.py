"""CSV with one row for each box, for data analysis."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from teamsheet.base.files import atomic, write_text
from teamsheet.export.result import SOURCES, Result

COLUMNS = "frame,time,player,left,top,width,height,source,confidence,number,name,team,shot,replay,detected"


def csv_cells(texts: Iterable[str]) -> str:
    """Join users' text into CSV cells. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    line = io.StringIO()
    safe = ("'" + text if text.startswith(("=", "+", "-", "@")) else text for text in texts)
    csv.writer(line, lineterminator="").writerow(safe)
    return line.getvalue()


def write(result: Result, path: Path) -> None:
    ids = list(result.tracks)
    people = [csv_cells([player.number, player.name, player.team]) for player in result.players]
    shot_cells = [f"{number},{replay:d}" for number, replay in enumerate(result.match.shots.replays.tolist(), 1)]
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write(COLUMNS + "\n")
        for _, owners, rows in result.batches():
            times = result.match.timeline.times[rows.frames - 1]
            shots = result.match.shots.at(rows.frames)
            columns = (rows.frames, times, owners, *rows.boxes.T, rows.sources, rows.confidences, shots, rows.detected)
            file.writelines(
                f"{frame},{time:.3f},{ids[owner]},{left:.1f},{top:.1f},{width:.1f},{height:.1f},"
                f"{SOURCES[source]},{sure:.3f},{people[owner]},{shot_cells[shot]},{detected:d}\n"
                for frame, time, owner, left, top, width, height, source, sure, shot, detected in zip(
                    *(column.tolist() for column in columns), strict=True
                )
            )


def write_frame_table(result: Result, path: Path, first: int) -> None:
    """Which frame of the match each picture of a sequence is. `first` is the number of its first picture."""
    times = result.match.timeline.times
    rows = (f"{n},{frame},{times[frame - 1]:.3f}\n" for n, frame in enumerate(result.frames.tolist(), first))
    write_text(path, "picture,frame,time\n" + "".join(rows))
