"""Crops by player, for training re-identification, with a table that describes each."""

import re
from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Picture
from teamsheet.base.boxes import cut_out
from teamsheet.export.csv_table import csv_cells
from teamsheet.export.pictures import for_each_picture, write_jpeg
from teamsheet.export.result import SOURCES, Result
from teamsheet.match import Source, Track

ENTRIES = ("crops.csv", "default", "train", "val")
COLUMNS = "file,subset,player,number,name,team,shot,replay,frame,left,top,width,height,source,confidence,detected"


def write_data_set(result: Result, folder: Path, name: str | None) -> None:
    """Interpolated boxes are left out, since the player is hidden there."""
    shots, parts, owners, subsets = result.match.shots, [], [], dict[int, str]()
    for subset, part in result.subsets().items():
        subsets |= dict.fromkeys(part.frames.tolist(), subset)
        for place, track in enumerate(part.tracks.values()):
            parts.append(track.take(track.sources != Source.INTERPOLATED))
            owners += [place] * len(parts[-1].frames)
    boxes = Track.join(parts)
    order = np.argsort(boxes.frames, kind="stable")
    boxes, players = boxes.take(order), np.array(owners, np.int64)[order]
    # The track number keeps apart ids that differ only in letter case, or in what a file name cannot hold.
    folders = [f"{result.numbers[p.id]:03}-{re.sub(r'[^0-9A-Za-z-]+', '', p.id)}".rstrip("-") for p in result.players]

    def file_of(row: int) -> str:
        frame = int(boxes.frames[row])
        return f"{subsets[frame]}/{folders[players[row]]}/s{shots.at(boxes.frames[row]) + 1:04}-f{frame:06}.jpg"

    def write_crops(frame: int, picture: Picture) -> None:
        for row in range(*np.searchsorted(boxes.frames, [frame, frame + 1])):
            write_jpeg(folder / file_of(row), cut_out(picture, boxes.boxes[row]))

    people = [csv_cells([p.id, p.number, p.name, p.team]) for p in result.players]
    with (folder / "crops.csv").open("w", encoding="utf-8", newline="") as table:
        table.write(COLUMNS + "\n")
        for row, shot in enumerate(shots.at(boxes.frames).tolist()):
            frame, box = int(boxes.frames[row]), ",".join(f"{value:.1f}" for value in boxes.boxes[row].tolist())
            table.write(
                f"{file_of(row)},{subsets[frame]},{people[players[row]]},{shot + 1},{int(shots.replays[shot])},{frame},"
                f"{box},{SOURCES[boxes.sources[row]]},{boxes.confidences[row]:.3f},{int(boxes.detected[row])}\n"
            )
    for_each_picture(result, np.unique(boxes.frames), write_crops)
