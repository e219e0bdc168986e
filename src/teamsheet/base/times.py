"""Times as people type them and as video players show them."""

import re

from teamsheet.base.errors import TeamsheetError

Range = tuple[float, float]
_NUMBER = r"\d+(?:[.,]\d+)?"
_UNITS = {"": 1, "s": 1, "'": 60, "m": 60, "min": 60}


def clock(seconds: float) -> str:
    """Format a time as minutes and seconds, such as 12:31."""
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}:{rest:02}"


def parse_time(text: str) -> float:
    """Parse a time such as 12:31, 1:02:31.5, 751, 90s or 63' into seconds."""
    plain = text.strip().casefold().replace(",", ".")
    if found := re.fullmatch(rf"({_NUMBER}) ?({'|'.join(_UNITS)})", plain):
        return float(found[1]) * _UNITS[found[2]]
    if re.fullmatch(r"\d+(:[0-5]?\d){1,2}(\.\d+)?", plain):
        return sum(float(part) * 60.0**place for place, part in enumerate(reversed(plain.split(":"))))
    raise TeamsheetError(f"{text!r} is not a time. Write it as a video player shows it, such as 12:31.")


def parse_range(text: str) -> Range:
    """Parse a range such as 3:10-50:00 into seconds. Either end may be left out."""
    start, dash, end = text.replace("\N{EN DASH}", "-").partition("-")
    times = parse_time(start) if start.strip() else 0.0, parse_time(end) if end.strip() else float("inf")
    if not dash or times[0] >= times[1]:
        raise TeamsheetError(f"{text!r} is not a range. Write a start and a later end, such as 3:10-50:00.")
    return times
