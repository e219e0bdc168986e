"""The commands that use the labels."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import typer

from teamsheet.base.times import parse_time
from teamsheet.cli import display
from teamsheet.cli import options as opt
from teamsheet.cli.display import say, showing_progress
from teamsheet.export import FORMATS
from teamsheet.export.sampling import SplitBy
from teamsheet.match import Match, Roster


@dataclass(frozen=True)
class _ExportOptions:
    player: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only this player. Repeatable.")] = None
    ranges: opt.Ranges = None
    min_confidence: Annotated[float, typer.Option(metavar="SHARE", help="Leave out names that are less sure.")] = 0
    video: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="The source video, if it has moved.")] = None
    has_map: Annotated[bool, typer.Option("--map", help="Show a small map in the video. It needs `calibrate`.")] = False
    force: opt.Force = False


@dataclass(frozen=True)
class _DataSetOptions:
    images: Annotated[bool, typer.Option("--images", help="Write the pictures too: for coco, mot and cvat.")] = False
    every: Annotated[int | None, typer.Option(min=1, metavar="N", help="Keep one frame in N.")] = None
    val: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Keep this apart for validation. For yolo and reid: 0.2.")
    ] = None
    split_by: Annotated[SplitBy, typer.Option(help="Keep apart whole shots, or the last part.")] = "shot"


@dataclass(frozen=True)
class _TrialOptions:
    truth: Annotated[Path, typer.Option(metavar="MOT_FILE", help="The true boxes, with the roster's ids.")]
    roster: opt.RosterPath = None
    budget: Annotated[
        list[float] | None, typer.Option(min=0, help="Labels per person. Repeatable. Default: 0.5, 1, 2, 3.")
    ] = None
    plugins: opt.PluginFile = None
    seeds: Annotated[int, typer.Option(min=1, help="Report the mean of so many runs.")] = 1
    slips: Annotated[float, typer.Option(min=0, max=1, help="Share of answers that name a wrong team-mate.")] = 0
    skip_below: Annotated[
        float, typer.Option(min=0, max=1, help="Skip tracklets never taller than this share of the picture.")
    ] = 0
    team_below: Annotated[
        float, typer.Option(min=0, max=1, help="Give only the team below this height, unless the number was read.")
    ] = 0


@dataclass(frozen=True)
class _PlotOptions:
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw the curve: .png, .svg or .pdf.")] = None
    force: opt.Force = False


def status(folder: opt.Folder, as_json: opt.AsJson = False) -> None:
    """Show the labels so far, how much is thought to be named right, and what to review."""
    from teamsheet.workflows.status import status

    found = status(Match.open(folder))
    say(json.dumps(found, indent=1)) if as_json else display.show_status(found, folder)


def export(
    folder: opt.Folder,
    format: Annotated[str, typer.Option(metavar="NAME", help=f"One of: {', '.join(FORMATS)}.")] = "csv",
    out: Annotated[Path | None, typer.Option(metavar="PATH", help="Default: named after the match.")] = None,
    *,
    options: _ExportOptions,
    data_set: _DataSetOptions,
) -> None:
    """Write the named tracks."""
    from teamsheet.workflows import exporting

    match, selection = (
        Match.open(folder),
        exporting.Selection(options.player or (), opt.read_ranges(options.ranges), options.min_confidence),
    )
    wanted = exporting.ExportOptions(
        selection, options.video or (), options.force, exporting.DataSetOptions(**vars(data_set)), options.has_map
    )
    with showing_progress() as progress:
        result, path = exporting.export(match, format.lower(), out, wanted, progress)
    if format.lower() == "shots":
        say(f"{path}: to correct a shot, edit this file and give it to `teamsheet import`.")
        return
    say(f"{path}: {sum(len(t.frames) for t in result.tracks.values())} named boxes of {len(result.tracks)} players.")
    if result.split:
        say(f"Frames for training: {len(result.split['train'])}, for validation: {len(result.split['val'])}.")


def report(
    folder: opt.Folder,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: report.html in the match folder.")] = None,
    force: opt.Force = False,
) -> None:
    """Write a page for reviewing: each player's pictures, a timeline, and time on screen."""
    from teamsheet.workflows import reviewing

    with showing_progress() as progress:
        path = reviewing.report(Match.open(folder), out, force, progress)
    say(f"Open {path}")


def find(
    folder: opt.Folder,
    time: Annotated[str, typer.Option(metavar="MM:SS", help="As a video player shows it.")],
    player: Annotated[str | None, typer.Option(metavar="ID", help="Only what carries this player's name.")] = None,
    as_json: opt.AsJson = False,
) -> None:
    """List who is on screen at a time, from left to right, each with a link to the task."""
    from teamsheet.workflows import reviewing

    with showing_progress() as progress:
        found = reviewing.find(Match.open(folder), parse_time(time), player, progress)
    say(json.dumps(list(map(asdict, found)), indent=1)) if as_json else display.show_sightings(found)


def evaluate(
    folder: opt.Folder,
    *,
    trial: _TrialOptions,
    picture: _PlotOptions,
    as_json: opt.AsJson = False,
    options: opt.SettingOptions,
) -> None:
    """Score the names against ground truth, with a simulated annotator. The match's labels are not touched."""
    match = Match.open(folder)
    settings = options.adjuster()(match.manifest.settings)
    from teamsheet.evaluation import curve
    from teamsheet.evaluation.annotator import Limits
    from teamsheet.evaluation.plot import check_plot_path, plot_curve
    from teamsheet.evaluation.truth import Truth
    from teamsheet.workflows.crops import load_plugins, with_embeddings
    from teamsheet.workflows.outputs import writing

    if plot := picture.plot:
        check_plot_path(plot)
    size = match.manifest.width, match.manifest.height
    truth = Truth.read(trial.truth, match.manifest.frames, Roster.read(trial.roster) if trial.roster else None, size)
    limits = Limits(trial.slips, trial.skip_below, trial.team_below)
    wanted = curve.Trial(
        trial.budget or curve.BUDGETS, trial.seeds, limits, with_embeddings(load_plugins(trial.plugins), match)
    )
    with writing([plot] if plot else [], match, picture.force, inputs=[trial.truth]):
        with showing_progress() as progress:
            result = curve.evaluate(match, truth, settings, wanted, progress)
        say(json.dumps(asdict(result), indent=1)) if as_json else display.show_evaluation(result)
        if plot:
            plot_curve(result, plot)


def refine(
    folder: opt.Folder,
    epochs: Annotated[int | None, typer.Option(min=1, help="Default: the paper's 120.")] = None,
    *,
    options: opt.SettingOptions,
) -> None:
    """The paper's slow last pass, for a GPU: fine-tune the backbone on the labels. It lapses when they change."""
    match = Match.open(folder)
    settings = options.adjuster()(match.manifest.settings)
    from teamsheet.workflows.refining import refine

    with showing_progress() as progress:
        losses = refine(match, settings.changed(None, {"epochs": epochs or settings.epochs}), progress)
    say(f"The loss went from {losses[0]:.2f} to {losses[-1]:.2f}. Exports use these names until a label changes.")
