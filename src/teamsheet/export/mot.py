"""MOTChallenge text, with seqinfo.ini and a table that says which player each track number is."""

from pathlib import Path

from teamsheet.base.files import atomic, write_text
from teamsheet.export.csv_table import csv_cells
from teamsheet.export.result import Result


def files(result: Result, path: Path) -> list[Path]:
    """List the files to write, except seqinfo.ini, which is only ever replaced if teamsheet wrote it."""
    return [path, path.with_suffix(".players.csv")]


def write(result: Result, path: Path) -> None:
    """Write the files. A box's source is left out, since TrackEval would read an eighth column as a class."""
    numbers = [result.numbers[player] for player in result.tracks]
    with atomic(path) as scratch, scratch.open("w", encoding="ascii", newline="") as file:
        for _, owners, rows in result.batches():
            columns = (rows.frames, owners, *rows.boxes.T, rows.confidences)
            file.writelines(
                f"{frame},{numbers[owner]},{left:.1f},{top:.1f},{width:.1f},{height:.1f},{sure:.3f},-1,-1,-1\n"
                for frame, owner, left, top, width, height, sure in zip(*(c.tolist() for c in columns), strict=True)
            )
    people = [csv_cells([str(result.numbers[p.id]), p.id, p.number, p.name, p.team, p.role]) for p in result.roster]
    write_text(files(result, path)[1], "\n".join(["track,player,number,name,team,role", *people, ""]))

    manifest, info = result.match.manifest, path.with_name("seqinfo.ini")
    if not info.exists() or "teamsheet" in info.read_text(errors="replace"):  # never replace a data set's own
        write_text(
            info,
            f"; Written by teamsheet\n[Sequence]\nname={' '.join(path.stem.split())}\nimDir=img1\n"
            f"frameRate={manifest.fps:g}\nseqLength={manifest.frames}\nimWidth={manifest.width}\n"
            f"imHeight={manifest.height}\nimExt=.jpg\n",
        )
