"""The commands that talk to Label Studio."""

import shlex
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from teamsheet.base.errors import TeamsheetError
from teamsheet.cli import display
from teamsheet.cli import options as opt
from teamsheet.cli.display import say, showing_progress
from teamsheet.match import Match
from teamsheet.match.folder import read_history

if TYPE_CHECKING:
    from teamsheet.workflows.preparing import Job
    from teamsheet.workflows.rosters import GivenRoster
    from teamsheet.workflows.serving import ServerTarget

_STOPPED = "Stopped. The same command goes on where you left off."


def run(
    match: opt.MatchOptions,
    *,
    roster: opt.RosterPath = None,
    people: opt.RosterOptions,
    options: opt.PreprocessOptions,
    server: opt.ServerOptions,
) -> None:
    """Preprocess a match, and serve it for labelling as soon as a part is done. Run it again to go on."""
    rosters, job = people.read([roster] if roster else []), match.job(options)
    history = read_history(job.folder)
    for given in rosters:
        given.revised(job.folder, history)  # so that a wrong roster is refused before the long work
    if not rosters and history.roster is None:
        raise TeamsheetError("Say who is to be named, with --roster FILE or --players N.")
    _run(job, options.scheduler, rosters, server.target())


def demo(
    *,
    seconds: Annotated[float, typer.Option(min=1, help="The length of the match.")] = 30,
    match: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: under TEAMSHEET_HOME.")] = None,
    server: opt.ServerOptions,
    options: opt.SettingOptions,
) -> None:
    """Generate a synthetic match, and run on that."""
    from teamsheet.evaluation.synthetic import SyntheticMatch
    from teamsheet.ml_backend.home import home
    from teamsheet.workflows.preparing import Job

    adjust, target = options.adjuster(), server.target()
    files = home() / "demo" / f"{seconds:g}s"
    with showing_progress() as progress:
        made = SyntheticMatch.generate(files, seconds, progress=progress)
    say(f"A synthetic match, with its roster and truth, is in {files}.")
    say("Its players are drawn, so the demo feeds in their boxes instead of running the detector.")
    folder = match or files / "demo.match"
    calibrate = shlex.join(["teamsheet", "calibrate", str(folder), "--pitch", str(made.pitch)])
    say(f"For metres, in another terminal: {calibrate}")
    _run(Job([made.video], folder, adjust, made.detections), None, opt.RosterOptions().read([made.roster]), target)


def serve(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Match folders, one project each.")],
    *,
    roster: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="One for each match, in order; or one for the matches that have none."),
    ] = None,
    people: opt.RosterOptions,
    server: opt.ServerOptions,
    options: opt.SettingOptions,
    plugins: opt.PluginFile = None,
) -> None:
    """Serve preprocessed matches for labelling in Label Studio."""
    rosters, adjust = people.read(roster or []), options.adjuster()
    for folder in folders:
        Match.open(folder)
    from teamsheet.workflows import serving
    from teamsheet.workflows.crops import load_plugins

    method = serving.Method(adjust, load_plugins(plugins))
    with server.target() as target, ExitStack() as stack:
        with showing_progress() as progress:
            running = stack.enter_context(serving.serve(folders, rosters, target, method, progress, say))
        with suppress(KeyboardInterrupt):
            display.show_serving(running)
            running.wait()
    say(_STOPPED)


def sync(folder: opt.Folder) -> None:
    """Fetch every label from Label Studio, and bring every task's prediction up to date."""
    from teamsheet.workflows import syncing

    match = Match.open(folder)
    with showing_progress() as progress:
        syncing.sync(match, progress=progress)
    say(f"{folder} has all {len(match.read_labels())} answers, and every prediction is current.")


def _run(job: Job, scheduler: str | None, rosters: Sequence[GivenRoster], target: ServerTarget) -> None:
    from teamsheet.workflows import growing

    with target, ExitStack() as stack:
        bars = stack.enter_context(ExitStack())
        progress = bars.enter_context(showing_progress())
        running = stack.enter_context(growing.run(job, scheduler, rosters, target, progress, say))
        with suppress(KeyboardInterrupt):
            is_early = not running.match.manifest.complete
            display.show_match(running.match)
            display.show_serving(running.serving)
            running.grow()
            bars.close()
            if is_early and not running.failure:
                display.show_match(running.match)
            running.serving.wait()
    if running.failure:
        raise running.failure
    say(_STOPPED)
