"""A season: the list of matches to preprocess, from a table or a folder of videos."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.times import Range, clock, parse_range
from teamsheet.readers.tables import find_columns, headed_tables, possible_readings, single_column

LIMIT_MEGABYTES = 5
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".ts", ".mpg", ".mpeg", ".mxf")
_CHAPTER = re.compile(r"G(?:OPR|P\d\d|(?P<codec>[HX])\d\d)(?P<take>\d{4})", re.IGNORECASE)
"""GoPro cuts a recording into GX010042, GX020042 and so on. Older models have GOPR0042, GP010042."""

_HEADINGS = {
    "video": ("video", "videos", "videofile", "file", "filename", "path"),
    "match": ("match", "matchfolder", "folder", "game", "name"),
    "range": ("range", "ranges"),
    "detections": ("detections",),
}


@dataclass(frozen=True)
class SeasonMatch:
    """One match of the season."""

    name: str
    """The name of its match folder."""
    videos: tuple[Path, ...]
    ranges: tuple[tuple[Range, ...], ...]
    """For each video, the time ranges that were given on its row."""
    detections: Path | None = None

    def match_ranges(self, spans: Sequence[Range]) -> tuple[Range, ...]:
        """Return the ranges in the match's time. `spans` says when each video starts and ends in that time.

        If only the first row has ranges, they are already in the match's time. Ranges on later rows may count from the
        start of their own video.
        """
        rows = list(zip(self.videos, self.ranges, spans, strict=True))
        counts_own = True in [_counts_from_its_video(*row) for row in rows[1:] if row[1]]
        ranges = sorted(
            {
                (start + low, min(start + high, end)) if counts_own else (low, high)
                for _, own, (start, end) in rows
                for low, high in own
            }
        )
        for video, _, (start, end) in rows:
            if not any(max(low, start) < min(high, end) for low, high in ranges):
                raise TeamsheetError(
                    f"No range touches {video}, which is {clock(start)} to {clock(end)} of the match. Give its row a "
                    "range in its own time (0:00- is all of it), or remove the row."
                )
        return tuple(ranges)


def _counts_from_its_video(video: Path, ranges: Sequence[Range], span: Range) -> bool:
    """Whether a row's ranges count from the start of its video and not of the match. Raises if both are possible."""
    (start, end), first, last = span, ranges[0][0], ranges[-1][0]
    if first >= start and last < end - start:
        raise TeamsheetError(
            f"Does the range of {video} count from its own start, or from the match's? Put all of the match's "
            f"ranges on its first row, where this video is {clock(start)} to {clock(end)}."
        )
    return first < start


def default_name(video: Path) -> str:
    return f"{video.absolute().stem}.match"


def read_season(path: Path) -> list[SeasonMatch]:
    """Read the matches from a table or a folder of videos. Paths in a table are relative to the table's folder."""
    if path.is_dir():
        videos = [file for file in path.iterdir() if _is_video(file.name) and not file.name.startswith(".")]
        matches = _group(_with_chapters_joined(videos), path, path)
    elif _is_video(path.name):
        raise TeamsheetError(f"{path} is a video. Give a list of videos, or their folder.")
    else:
        matches = _group(_read_table(path), path.parent, path)
    if not matches:
        raise TeamsheetError(f"{path} has no videos.")
    return matches


def _is_video(name: str) -> bool:
    return name.casefold().endswith(VIDEO_SUFFIXES)


def _with_chapters_joined(videos: Sequence[Path]) -> dict[str, dict[str, str]]:
    """Make a table row for each video. The chapters of one GoPro recording form one match, named after the first."""
    rows: dict[str, dict[str, str]] = {}
    first: dict[str, str] = {}
    for video in sorted(videos, key=lambda video: video.name.casefold()):  # which puts GOPR before GP01
        chapter = _CHAPTER.fullmatch(video.stem)
        name = first.setdefault(f"{chapter['codec'] or ''}{chapter['take']}".upper(), video.stem) if chapter else ""
        rows[video.name] = {"video": video.name, "match": name}
    return rows


def _locate(cell: str, base: Path) -> Path:
    return Path(cell).expanduser() if cell.startswith("~/") else base / cell


def _read_table(path: Path) -> dict[str, dict[str, str]]:
    """Return each row's cells, keyed by the row's position for error messages, such as "line 3"."""
    readings = possible_readings(path, LIMIT_MEGABYTES, tidy_spaces=False)
    if tables := headed_tables(path, readings, _header_columns):
        return {f"line {line}": cells for line, cells in tables[0].records().items()}
    videos = single_column(path, readings, "match,video")
    return {f"line {line}": {"video": video} for line, video in videos.items() if not video.startswith("#")}


def _header_columns(cells: list[str]) -> dict[str, int]:
    columns = find_columns(cells, _HEADINGS)
    return columns if "video" in columns else {}


def _group(rows: dict[str, dict[str, str]], base: Path, path: Path) -> list[SeasonMatch]:
    """Group rows with the same match name into one match, in order. Other rows must not share a match folder."""
    matches: dict[str, SeasonMatch] = {}
    unnamed: dict[str, str] = {}
    for where, row in rows.items():
        if not row.get("video"):
            raise TeamsheetError(f"{path}, {where}: this row has no video.")
        video, named = _locate(row["video"], base), unicodedata.normalize("NFKC", row.get("match", "")).rstrip(".")
        name = re.sub(r'[\\/:*?"<>|]', "-", named).removesuffix(".match") + ".match" if named else default_name(video)
        key = name.casefold()  # many file systems ignore letter case
        if key in matches and (key in unnamed or not named):
            raise TeamsheetError(
                f"{path}, {where}: {name} is also {unnamed.get(key, 'an earlier row')}'s folder. In a list with the "
                "columns match and video, give the two one name if they are one match, and otherwise two."
            )
        if not named:
            unnamed[key] = where
        try:
            ranges = tuple(map(parse_range, re.sub(r"\s*([-\N{EN DASH}])\s*", r"\1", row.get("range", "")).split()))
        except TeamsheetError as error:
            raise TeamsheetError(f"{path}, {where}: {error}") from None
        known = matches.get(key, SeasonMatch(name, (), ()))
        if video in known.videos:
            raise TeamsheetError(f"{path}, {where}: {row['video']} is already a part of {name}.")
        detections = _locate(row["detections"], base) if row.get("detections") else known.detections
        matches[key] = SeasonMatch(
            known.name, (*known.videos, video), (*known.ranges, tuple(sorted(ranges))), detections
        )
    return list(matches.values())
