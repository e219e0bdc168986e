"""The commands that talk to Label Studio."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from teamsheet.cli import display
from teamsheet.cli import options as opt
from teamsheet.cli.display import say, showing_progress
from teamsheet.cli.preparing import make_match
from teamsheet.match import Match, TeamsheetError
from teamsheet.match.folder import read_history
from teamsheet.match.settings import Adjust

if TYPE_CHECKING:
    from teamsheet.workflows.rosters import Offer
    from teamsheet.workflows.serving import Venue

_STOPPED = "Stopped. The same command goes on where you left off."


def run(
    videos: opt.Videos,
    roster: opt.RosterFile = None,
    players: opt.Players = None,
    trust_ids: opt.TrustIds = False,
    match: opt.MatchFolder = None,
    detections: opt.DetectionsFile = None,
    detector: opt.DetectorName = None,
    ball: opt.Ball = False,
    masks: opt.Masks = False,
    ranges: opt.Ranges = None,
    scheduler: opt.Scheduler = None,
    port: opt.Port = opt.DEFAULT_PORT,
    share: opt.Share = False,
    media_root: opt.MediaRoot = None,
    backend_url: opt.BackendUrl = None,
    preset: opt.Preset = None,
    overrides: opt.Overrides = None,
) -> None:
    """Preprocess a match, then serve it for labelling. Run it again to go on."""
    offers = opt.read_offers([roster] if roster else [], players, trust_ids)
    adjust = opt.adjuster(preset, overrides, detector=detector, ball=ball, masks=masks, ranges=opt.read_ranges(ranges))
    folder = opt.match_folder(match, videos)
    history = read_history(folder)
    for offer in offers:
        offer.revised(folder, history)  # a wrong roster is refused before the long work
    if not offers and history.roster is None:
        raise TeamsheetError("Say who is to be named, with --roster FILE or --players N.")
    with _venue(port, media_root, backend_url, share) as venue:
        make_match(videos, folder, adjust, detections, scheduler, venue.rehearse)
        _serve([folder], offers, venue, adjust)
    say(_STOPPED)


def demo(
    seconds: Annotated[float, typer.Option(min=1, help="The length of the match.")] = 30,
    match: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: under TEAMSHEET_HOME.")] = None,
    port: opt.Port = opt.DEFAULT_PORT,
    share: opt.Share = False,
    media_root: opt.MediaRoot = None,
    backend_url: opt.BackendUrl = None,
    preset: opt.Preset = None,
    overrides: opt.Overrides = None,
) -> None:
    """Generate a synthetic match, and run on that."""
    from teamsheet.evaluation.synthetic import SyntheticMatch
    from teamsheet.ml_backend.home import home

    adjust, venue = opt.adjuster(preset, overrides), _venue(port, media_root, backend_url, share)
    files = home() / "demo" / f"{seconds:g}s"
    with showing_progress() as progress:
        made = SyntheticMatch.generate(files, seconds, progress=progress)
    say(f"A synthetic match, with its roster and truth, is in {files}.")
    say("Its players are drawn, so the demo feeds in their boxes instead of running the detector.")
    folder = match or files / "demo.match"
    with venue:
        make_match([made.video], folder, adjust, made.detections, rehearse=venue.rehearse)
        _serve([folder], opt.read_offers([made.roster], None, trust_ids=False), venue, adjust)
    say(_STOPPED)


def serve(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Match folders, one project each.")],
    roster: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="One for each match, in order; or one for the matches that have none."),
    ] = None,
    players: opt.Players = None,
    trust_ids: opt.TrustIds = False,
    port: opt.Port = opt.DEFAULT_PORT,
    share: opt.Share = False,
    media_root: opt.MediaRoot = None,
    backend_url: opt.BackendUrl = None,
    preset: opt.Preset = None,
    overrides: opt.Overrides = None,
) -> None:
    """Serve preprocessed matches for labelling in Label Studio."""
    offers, adjust = opt.read_offers(roster or [], players, trust_ids), opt.adjuster(preset, overrides)
    for folder in folders:
        Match.open(folder)
    with _venue(port, media_root, backend_url, share) as venue:
        _serve(folders, offers, venue, adjust)
    say(_STOPPED)


def sync(folder: opt.Folder) -> None:
    """Fetch every label from Label Studio, and bring every task's prediction up to date."""
    from teamsheet.workflows import syncing

    match = Match.open(folder)
    with showing_progress() as progress:
        syncing.sync(match, progress=progress)
    say(f"{folder} has all {len(match.read_labels())} answers, and every prediction is current.")


def _venue(port: int, media_root: Path | None, backend_url: str | None, share: bool) -> "Venue":
    from teamsheet.workflows.serving import Venue

    return Venue.choose(port, media_root, backend_url, share)


def _serve(folders: Sequence[Path], offers: Sequence["Offer"], venue: "Venue", adjust: Adjust) -> None:
    from teamsheet.workflows import serving

    with ExitStack() as stack:
        with showing_progress() as progress:
            running = stack.enter_context(serving.serve(folders, offers, venue, adjust, progress, say))
        with suppress(KeyboardInterrupt):
            display.show_serving(running)
            running.wait()
