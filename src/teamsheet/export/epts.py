"""FIFA's EPTS standard data format: a line of places and speeds for each frame, and XML that describes the line.

kloppy reads only whole frame rates and pitch sizes, and places only as shares of the pitch, so they are written so.
"""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np

from teamsheet.base.arrays import Ints
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import atomic
from teamsheet.export.result import BATCH_FRAMES, Result
from teamsheet.match import Player
from teamsheet.pitch.metres import Metres

_SENSORS = {"position": {"x": "normalized", "y": "normalized"}, "speed": {"s": "m/s"}}
_CHANNELS = [channel for channels in _SENSORS.values() for channel in channels]


def files(result: Result, path: Path) -> list[Path]:
    return [path, path.with_name(f"{path.stem}.metadata.xml")]


def write(result: Result, path: Path) -> None:
    assert result.metres is not None
    teams, (counts, frames) = _teams(result), _ticks(result)
    size = np.maximum(np.round([result.metres.pitch.length, result.metres.pitch.width]), 1).astype(np.int64)
    ids = [player.id for team in teams.values() for player in team]
    with atomic(path) as scratch, scratch.open("w", encoding="ascii") as file:
        for start in range(0, len(frames), BATCH_FRAMES):
            batch = slice(start, start + BATCH_FRAMES)
            file.writelines(_lines(result.metres, ids, size, counts[batch], frames[batch]))
            result.progress("Exporting", min(batch.stop, len(frames)), len(frames))
    tree = ElementTree(_metadata(result, teams, size, counts))
    indent(tree)
    with atomic(files(result, path)[1]) as scratch:
        tree.write(scratch, encoding="utf-8", xml_declaration=True)


def _teams(result: Result) -> dict[str, list[Player]]:
    """The two largest, in the roster's order and without referees. A roster with no teams is all on the first."""
    members: dict[str, list[Player]] = {}
    for player in result.roster:
        if player.kind != "referee":
            members.setdefault(player.team, []).append(player)
    largest = sorted(members, key=lambda team: -len(members[team]))[:2]
    teams = {team: players for team, players in members.items() if team in largest}
    if not teams:
        raise TeamsheetError("EPTS holds only players, and the roster has none.")
    return teams if len(teams) == 2 else teams | {f"Opponents of {largest[0]}".removesuffix(" of "): []}


def _ticks(result: Result) -> tuple[Ints, Ints]:
    """The numbers of the lines at a whole rate, and the frame nearest to each. Replays are left out."""
    times, rate = result.match.timeline.times, _rate(result)
    counts = 1 + np.arange(round(times[-1] * rate) + 1)
    frames = 1 + np.interp((counts - 1) / rate, times, np.arange(len(times))).round().astype(np.int64)
    is_kept = np.isin(frames, result.frames) & ~result.match.shots.is_replay(frames)
    if not is_kept.any():
        raise TeamsheetError("Those frames are all replays, which EPTS leaves out. Choose another --range.")
    return counts[is_kept], frames[is_kept]


def _rate(result: Result) -> int:
    return max(round(result.match.manifest.fps), 1)


def _lines(metres: Metres, ids: list[str], size: Ints, counts: Ints, frames: Ints) -> Iterator[str]:
    values = np.full((len(frames), len(ids) + 1, len(_CHANNELS)), np.nan)
    for column, id in enumerate([*ids, metres.ball]):
        if id in metres.movements:
            values[:, column] = metres.movements[id].on(frames)
    values[..., :2] = 0.5 + values[..., :2] / size
    line = "%d:" + ";".join(["%.5f,%.5f,%.2f"] * len(ids)) + ":%.5f,%.5f\n"
    for count, row in zip(counts.tolist(), values.reshape(len(frames), -1)[:, :-1].tolist(), strict=True):
        yield (line % (count, *row)).replace("nan", "NaN")


def _add(parent: Element, path: str, texts: dict[str, object] | None = None, **attributes: str) -> Element:
    """Add nested elements, and return the innermost. That gets the attributes, and a child for each text."""
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.attrib.update(attributes)
    for tag, text in (texts or {}).items():
        SubElement(parent, tag).text = str(text)
    return parent


def _metadata(result: Result, teams: dict[str, list[Player]], size: Ints, counts: Ints) -> Element:
    root = Element("main")
    metadata = _add(root, "Metadata")
    config = _add(metadata, "GlobalConfig", {"ProviderName": "teamsheet", "FrameRate": _rate(result)})
    period = _add(config, "ProviderGlobalParameters")
    for name, count in (("first_half_start", 1), ("first_half_end", counts[-1])):
        _add(period, "ProviderParameter", {"Name": name, "Value": count})
    session = _add(metadata, "Sessions/Session", {"SessionType": "Match", "SessionName": result.match.name}, id="1")
    _add(session, "FieldSize", {"Width": size[0], "Height": size[1]})
    listed_teams, listed_players = _add(metadata, "Teams"), _add(metadata, "Players")
    sensors = _add(_add(metadata, "Devices/Device", {"Name": "Video"}, id="video"), "Sensors")
    for sensor, units in _SENSORS.items():
        channels = _add(_add(sensors, "Sensor", {"Name": sensor}, id=sensor), "Channels")
        for channel, unit in units.items():
            _add(channels, "Channel", {"Name": f"{sensor} {channel}", "Unit": unit}, id=channel)

    player_channels, span = _add(metadata, "PlayerChannels"), {"startFrame": "1", "endFrame": str(counts[-1])}
    line = _add(root, "DataFormatSpecifications/DataFormatSpecification", None, separator=":", **span)
    _add(line, "StringRegister", name="frameCount")
    everybody = _add(line, "SplitRegister", separator=";")
    for place, (team, players) in enumerate(teams.items(), 1):
        _add(listed_teams, "Team", {"Name": team or "Players"}, id=f"T{place}")
        for player in players:
            id, shirt = f"P{result.numbers[player.id]}", player.number if player.number.isdecimal() else -1
            about = {"Name": player.name or player.title, "ShirtNumber": int(shirt)}
            _add(listed_players, "Player", about, id=id, teamId=f"T{place}")
            own = _add(everybody, "SplitRegister", separator=",")
            for channel in _CHANNELS:
                _add(player_channels, "PlayerChannel", id=f"{id}_{channel}", channelId=channel, playerId=id)
                _add(own, "PlayerChannelRef", playerChannelId=f"{id}_{channel}")
    ball = _add(line, "SplitRegister", separator=",")
    for channel in _SENSORS["position"]:
        _add(ball, "BallChannelRef", channelId=channel)
    return root
