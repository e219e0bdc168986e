"""Arguments and groups of options that several commands share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.times import Range, parse_range
from teamsheet.cli.display import say
from teamsheet.match import Roster, Settings
from teamsheet.match.settings import Adjust
from teamsheet.match.work.roster_file import RosterFile
from teamsheet.readers.season import default_name
from teamsheet.runtime import device

if TYPE_CHECKING:
    from teamsheet.workflows.preparing import Job
    from teamsheet.workflows.rosters import GivenRoster
    from teamsheet.workflows.serving import ServerTarget

DEFAULT_PORT = 8080

Folder = Annotated[Path, Argument(metavar="DIR", help="A match folder.")]
RosterPath = Annotated[
    Path | None, Option("--roster", metavar="FILE", help="CSV or xlsx with any of id, number, name, team, role.")
]
Force = Annotated[bool, Option("--force", help="Replace a file that is not an earlier export.")]
Ranges = Annotated[
    list[str] | None, Option("--range", metavar="START-END", help="Only this, such as 3:10-50:00. Repeatable.")
]
PluginFile = Annotated[
    Path | None, Option("--plugins", metavar="FILE.py", help="Your own embeddings, classifier or questions.")
]
MediaRoot = Annotated[Path | None, Option(metavar="DIR", help="An existing server's LOCAL_FILES_DOCUMENT_ROOT.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


@dataclass(frozen=True)
class SettingOptions:
    preset: Annotated[str | None, Option(metavar="NAME", help="`paper` is the method of Maglo et al.")] = None
    overrides: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting. Repeatable.")
    ] = None

    def adjuster(self, **flags: object) -> Adjust:
        """A function that applies these options, and those `flags` that are set, to a match's settings.

        The values are checked at once.
        """
        values: dict[str, object] = {}
        for override in self.overrides or ():
            key, equals, value = override.partition("=")
            if not equals:
                raise TeamsheetError(f"--set takes KEY=VALUE, not {override!r}.")
            values[key.strip()] = value.strip()
        values |= {key: value for key, value in flags.items() if value}
        if "device" in values:  # the device depends on the machine, so it is not stored with the match
            os.environ[device.VARIABLE] = str(values.pop("device"))
        # These two calls raise if a value is invalid.
        device.chosen_device()
        Settings().changed(self.preset, values)
        return lambda settings: settings.changed(self.preset, values)


@dataclass(frozen=True)
class PreprocessOptions(SettingOptions):
    detector: Annotated[
        str | None, Option(metavar="NAME", help="A transformers model, or a taught detector's or match's folder.")
    ] = None
    ball: Annotated[bool, Option("--ball", help="Track the ball too.")] = False
    masks: Annotated[bool, Option("--masks", help="Give every person a mask.")] = False
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster, with shared storage.")
    ] = None

    def adjuster(self, **flags: object) -> Adjust:
        return super().adjuster(detector=self.detector, ball=self.ball, masks=self.masks, **flags)


@dataclass(frozen=True)
class MatchOptions:
    videos: Annotated[list[Path], Argument(metavar="VIDEO...", help="One match: one file, or its parts in order.")]
    match: Annotated[
        Path | None, Option(metavar="DIR", help="The match folder. Default: VIDEO's name, with .match.")
    ] = None
    detections: Annotated[Path | None, Option(metavar="MOT_FILE", help="Use another detector's boxes.")] = None
    ranges: Ranges = None

    def job(self, options: PreprocessOptions) -> Job:
        adjust = options.adjuster(ranges=read_ranges(self.ranges))
        from teamsheet.workflows.preparing import Job

        return Job(self.videos, self.match or Path(default_name(self.videos[0])), adjust, self.detections)


@dataclass(frozen=True)
class RosterOptions:
    players: Annotated[int | None, Option(metavar="N", help="N placeholders instead of a roster.")] = None
    trust_ids: Annotated[
        bool, Option("--trust-ids", help="The roster's ids say who is who, however much else has changed.")
    ] = False

    def read(self, paths: Sequence[Path]) -> list[GivenRoster]:
        """Read the rosters in these files, or make one of placeholders. It prints how it understood each file."""
        from teamsheet.workflows.rosters import GivenRoster

        if paths and self.players is not None:
            raise TeamsheetError("Give --roster or --players, not both.")
        placeholders = [] if self.players is None else [GivenRoster(Roster.placeholders(self.players))]
        files = list(map(RosterFile.read, paths))
        for file in files:
            say(str(file))
        return placeholders + [GivenRoster(file.roster, file.path, self.trust_ids) for file in files]


@dataclass(frozen=True)
class ServerOptions:
    port: Annotated[int, Option(min=0, max=65535, help="The embedded Label Studio's port.")] = DEFAULT_PORT
    share: Annotated[bool, Option("--share", help="Open the embedded server to the local network, by invitation.")] = (
        False
    )
    media_root: MediaRoot = None
    backend_url: Annotated[str | None, Option(metavar="URL", help="How an existing server reaches this machine.")] = (
        None
    )
    public_url: Annotated[
        str | None, Option(metavar="URL", help="How annotators' browsers reach Label Studio, for links.")
    ] = None

    def target(self) -> ServerTarget:
        from teamsheet.workflows.serving import ServerTarget

        return ServerTarget.choose(self.port, self.media_root, self.backend_url, self.share, self.public_url)


def read_ranges(ranges: list[str] | None) -> tuple[Range, ...]:
    return tuple(sorted(map(parse_range, ranges or ())))
