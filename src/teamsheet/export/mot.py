"""MOTChallenge text, with seqinfo.ini and a table that says which player each track number is."""

from collections.abc import Callable
from pathlib import Path

from teamsheet.base.files import atomic, write_text
from teamsheet.export.csv_table import csv_cells, write_frame_table
from teamsheet.export.pictures import write_frames
from teamsheet.export.result import Result

ENTRIES = ("tracks.txt", "tracks.players.csv", "seqinfo.ini", "frames.csv", "gt", "img1")


def files(result: Result, path: Path) -> list[Path]:
    """List the files to write, except seqinfo.ini, which is only ever replaced if teamsheet wrote it."""
    return [path, path.with_suffix(".players.csv")]


def track_names(result: Result) -> dict[str, str]:
    return {player: str(number) for player, number in result.numbers.items()}


def write_data_set(result: Result, folder: Path, name: str | None) -> None:
    """A sequence folder. As ground truth, each box has the flag 1, the class of a pedestrian, and full visibility."""
    write(result, folder / (name or ENTRIES[0]))
    (folder / "gt").mkdir()
    _write_boxes(result, folder / "gt" / "gt.txt", lambda _: "1,1,1")
    write_text(folder / "gt" / "labels.txt", "pedestrian\n")
    write_frame_table(result, folder / "frames.csv", first=1)
    write_frames(result, {frame: folder / "img1" / f"{n:06}.jpg" for n, frame in enumerate(result.frames.tolist(), 1)})


def write(result: Result, path: Path) -> None:
    """Write the files. A box's source is left out, since TrackEval would read an eighth column as a class."""
    _write_boxes(result, path, lambda confidence: f"{confidence:.3f},-1,-1,-1")
    people = [csv_cells([str(result.numbers[p.id]), p.id, p.number, p.name, p.team, p.role]) for p in result.roster]
    write_text(files(result, path)[1], "\n".join(["track,player,number,name,team,role", *people, ""]))

    manifest, info = result.match.manifest, path.with_name("seqinfo.ini")
    # Datumaro, which reads a sequence with its pictures, takes only a whole frame rate.
    rate = max(1, round(manifest.fps / result.step)) if result.is_renumbered else manifest.fps
    if not info.exists() or "teamsheet" in info.read_text(errors="replace"):  # never replace a data set's own
        write_text(
            info,
            f"; Written by teamsheet\n[Sequence]\nname={' '.join(path.stem.split())}\nimDir=img1\n"
            f"frameRate={rate:g}\nseqLength={result.length}\nimWidth={manifest.width}\n"
            f"imHeight={manifest.height}\nimExt=.jpg\n",
        )


def _write_boxes(result: Result, path: Path, ending: Callable[[float], str]) -> None:
    numbers = [result.numbers[player] for player in result.tracks]
    with atomic(path) as scratch, scratch.open("w", encoding="ascii", newline="") as file:
        for _, owners, rows in result.batches():
            columns = (result.numbered(rows.frames), owners, *rows.boxes.T, rows.confidences)
            file.writelines(
                f"{frame},{numbers[owner]},{left:.1f},{top:.1f},{width:.1f},{height:.1f},{ending(sure)}\n"
                for frame, owner, left, top, width, height, sure in zip(*(c.tolist() for c in columns), strict=True)
            )
