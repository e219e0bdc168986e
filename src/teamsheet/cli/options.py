"""Arguments that several commands share."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from teamsheet.cli.display import say
from teamsheet.match import Roster, Settings, TeamsheetError, roster_file
from teamsheet.match.season import default_name
from teamsheet.match.settings import Adjust
from teamsheet.match.times import Range, parse_range

if TYPE_CHECKING:
    from teamsheet.workflows.rosters import Offer

Videos = Annotated[list[Path], typer.Argument(metavar="VIDEO...", help="One match: one file, or its parts in order.")]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A match folder.")]
MatchFolder = Annotated[
    Path | None, typer.Option("--match", metavar="DIR", help="The match folder. Default: VIDEO's name, with .match.")
]
DetectionsFile = Annotated[
    Path | None, typer.Option("--detections", metavar="MOT_FILE", help="Use another detector's boxes.")
]
DetectorName = Annotated[
    str | None,
    typer.Option("--detector", metavar="NAME", help="A transformers model, or a taught detector's or match's folder."),
]
Ball = Annotated[bool, typer.Option("--ball", help="Track the ball too.")]
Masks = Annotated[bool, typer.Option("--masks", help="Give every person a mask.")]
RosterFile = Annotated[
    Path | None, typer.Option("--roster", metavar="FILE", help="CSV or xlsx with any of id, number, name, team, role.")
]
TrustIds = Annotated[
    bool, typer.Option("--trust-ids", help="The roster's ids say who is who, however much else has changed.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace a file that is not an earlier export.")]
Players = Annotated[int | None, typer.Option("--players", metavar="N", help="N placeholders instead of a roster.")]
Port = Annotated[int, typer.Option("--port", min=0, max=65535, help="The embedded Label Studio's port.")]
MediaRoot = Annotated[
    Path | None, typer.Option("--media-root", metavar="DIR", help="An existing server's LOCAL_FILES_DOCUMENT_ROOT.")
]
BackendUrl = Annotated[
    str | None, typer.Option("--backend-url", metavar="URL", help="How an existing server reaches this machine.")
]
Preset = Annotated[str | None, typer.Option("--preset", metavar="NAME", help="`paper` is the method of Maglo et al.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one setting. Repeatable.")
]
Ranges = Annotated[
    list[str] | None, typer.Option("--range", metavar="START-END", help="Only this, such as 3:10-50:00. Repeatable.")
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, with shared storage.")
]
Share = Annotated[bool, typer.Option("--share", help="Open the embedded server to the local network, by invitation.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

DEFAULT_PORT = 8080


def read_offers(paths: Sequence[Path], players: int | None, trust_ids: bool) -> list["Offer"]:
    from teamsheet.workflows.rosters import Offer

    if paths and players is not None:
        raise TeamsheetError("Give --roster or --players, not both.")
    placeholders = [] if players is None else [Offer(Roster.placeholders(players))]
    files = list(map(roster_file.RosterFile.read, paths))
    for file in files:
        say(str(file))
    return placeholders + [Offer(file.roster, file.path, trust_ids) for file in files]


def adjuster(preset: str | None, overrides: list[str] | None, **flags: object) -> Adjust:
    """What --preset, --set and the flags that were given do to settings. They are checked now."""
    from teamsheet.appearance import device

    for override in overrides or ():
        if "=" not in override:
            raise TeamsheetError(f"--set takes KEY=VALUE, not {override!r}.")
    values: dict[str, object] = {
        key.strip(): value.strip() for key, _, value in (each.partition("=") for each in overrides or ())
    }
    values |= {key: value for key, value in flags.items() if value}
    if "device" in values:  # it belongs to this machine, so no match remembers it
        os.environ[device.VARIABLE] = str(values.pop("device"))
    device.chosen_device()
    Settings().changed(preset, values)
    return lambda settings: settings.changed(preset, values)


def read_ranges(ranges: list[str] | None) -> tuple[Range, ...]:
    return tuple(sorted(map(parse_range, ranges or ())))


def match_folder(folder: Path | None, videos: list[Path]) -> Path:
    return folder or Path(default_name(videos[0]))
