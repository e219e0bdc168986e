"""The commands."""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from teamsheet.cli import display
from teamsheet.cli import options as opt
from teamsheet.cli.display import say, showing_progress
from teamsheet.export import FORMATS
from teamsheet.match import Match, Roster, Settings, TeamsheetError
from teamsheet.match import folder as layout
from teamsheet.match.times import parse_time

if TYPE_CHECKING:
    from teamsheet.workflows.serving import Venue

app = typer.Typer(
    help="Name every player in a match video from a handful of labels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Adjust = Callable[[Settings], Settings]


@app.command()
def run(
    videos: opt.Videos,
    roster: opt.RosterFile = None,
    players: opt.Players = None,
    match: opt.MatchFolder = None,
    detections: opt.DetectionsFile = None,
    detector: opt.DetectorName = None,
    ball: opt.Ball = False,
    masks: opt.Masks = False,
    ranges: opt.Ranges = None,
    port: opt.Port = opt.DEFAULT_PORT,
    share: opt.Share = False,
    media_root: opt.MediaRoot = None,
    backend_url: opt.BackendUrl = None,
    preset: opt.Preset = None,
    overrides: opt.Overrides = None,
) -> None:
    """Preprocess a match, then serve it for labelling. Run it again to go on."""
    people = opt.read_roster(roster, players)
    adjust = opt.adjuster(preset, overrides, detector=detector, ball=ball, masks=masks, ranges=opt.read_ranges(ranges))
    folder = opt.match_folder(match, videos)
    if people is None and not (folder / layout.ROSTER).exists():
        raise TeamsheetError("Say who is to be named, with --roster FILE or --players N.")
    venue = _venue(port, media_root, backend_url, share)
    _preprocess(videos, folder, adjust, detections)
    _serve([folder], people, venue, adjust)


@app.command()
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
    _preprocess([made.video], folder, adjust, made.detections)
    _serve([folder], Roster.read(made.roster), venue, adjust)


@app.command()
def preprocess(
    videos: opt.Videos,
    match: opt.MatchFolder = None,
    detections: opt.DetectionsFile = None,
    detector: opt.DetectorName = None,
    ball: opt.Ball = False,
    masks: opt.Masks = False,
    ranges: opt.Ranges = None,
    preset: opt.Preset = None,
    overrides: opt.Overrides = None,
) -> None:
    """Find the people in a match and build their tracklets. Run it again to resume."""
    adjust = opt.adjuster(preset, overrides, detector=detector, ball=ball, masks=masks, ranges=opt.read_ranges(ranges))
    _preprocess(videos, opt.match_folder(match, videos), adjust, detections)


@app.command()
def serve(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Match folders, one project each.")],
    roster: opt.RosterFile = None,
    players: opt.Players = None,
    port: opt.Port = opt.DEFAULT_PORT,
    share: opt.Share = False,
    media_root: opt.MediaRoot = None,
    backend_url: opt.BackendUrl = None,
    preset: opt.Preset = None,
    overrides: opt.Overrides = None,
) -> None:
    """Serve preprocessed matches for labelling in Label Studio."""
    people, adjust = opt.read_roster(roster, players), opt.adjuster(preset, overrides)
    for folder in folders:
        Match.open(folder)
    _serve(folders, people, _venue(port, media_root, backend_url, share), adjust)


@app.command()
def sync(folder: opt.Folder) -> None:
    """Fetch every label from Label Studio, and bring every task's prediction up to date."""
    from teamsheet.workflows import syncing

    match = Match.open(folder)
    with showing_progress() as progress:
        syncing.sync(match, progress=progress)
    say(f"{folder} has all {len(match.read_labels())} answers, and every prediction is current.")


@app.command()
def status(folder: opt.Folder, as_json: opt.AsJson = False) -> None:
    """Show the labels so far, how much is thought to be named right, and what to review."""
    from teamsheet.workflows.status import status

    found = status(Match.open(folder))
    say(json.dumps(found, indent=1)) if as_json else display.show_status(found)


@app.command()
def export(
    folder: opt.Folder,
    format: Annotated[str, typer.Option(metavar="NAME", help=f"One of: {', '.join(FORMATS)}.")] = "csv",
    out: Annotated[Path | None, typer.Option(metavar="PATH", help="Default: named after the match.")] = None,
    player: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only this player. Repeatable.")] = None,
    ranges: opt.Ranges = None,
    video: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="The source video, if it has moved.")] = None,
) -> None:
    """Write the named tracks."""
    from teamsheet.workflows import exporting

    match, times = Match.open(folder), opt.read_ranges(ranges)
    with showing_progress() as progress:
        result, path = exporting.export(match, format.lower(), out, player or (), times, video or (), progress)
    say(f"{path}: {sum(len(t.frames) for t in result.tracks.values())} named boxes of {len(result.tracks)} players.")


@app.command()
def report(
    folder: opt.Folder,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: report.html in the match folder.")] = None,
) -> None:
    """Write a page for reviewing: a column of pictures a player, a timeline, and time on screen."""
    from teamsheet.workflows import reviewing

    with showing_progress() as progress:
        path = reviewing.report(Match.open(folder), out, progress)
    say(f"Open {path}")


@app.command()
def find(
    folder: opt.Folder,
    time: Annotated[str, typer.Option(metavar="MM:SS", help="As a video player shows it.")],
    player: Annotated[str | None, typer.Option(metavar="ID", help="Only what carries this player's name.")] = None,
    as_json: opt.AsJson = False,
) -> None:
    """List who is on screen at a time, from left to right, each with a link to the task."""
    from teamsheet.workflows import reviewing

    found = reviewing.find(Match.open(folder), parse_time(time), player)
    say(json.dumps(list(map(asdict, found)), indent=1)) if as_json else display.show_sightings(found)


@app.command()
def evaluate(
    folder: opt.Folder,
    truth: Annotated[Path, typer.Option(metavar="MOT_FILE", help="The true boxes, with the roster's ids.")],
    roster: opt.RosterFile = None,
    budget: Annotated[
        list[float] | None, typer.Option(min=0, help="Labels per person. Repeatable. Default: 0.5, 1, 2, 3.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Report the mean of so many runs.")] = 1,
    slips: Annotated[float, typer.Option(min=0, max=1, help="Share of answers that name a wrong team-mate.")] = 0,
    skip_below: Annotated[
        float, typer.Option(min=0, max=1, help="Skip tracklets never taller than this share of the picture.")
    ] = 0,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw the curve: .png, .svg or .pdf.")] = None,
    as_json: opt.AsJson = False,
    preset: opt.Preset = None,
    overrides: opt.Overrides = None,
) -> None:
    """Score the names against ground truth, with a simulated annotator. The match's labels are not touched."""
    match = Match.open(folder)
    settings = opt.adjuster(preset, overrides)(match.manifest.settings)
    from teamsheet.evaluation import curve
    from teamsheet.evaluation.plot import check_plot_path, plot_curve
    from teamsheet.evaluation.truth import Truth

    if plot:
        check_plot_path(plot)
    known = Truth.read(truth, match.manifest.frames, opt.read_roster(roster, None))
    with showing_progress() as progress:
        result = curve.evaluate(match, known, settings, budget or curve.BUDGETS, seeds, slips, skip_below, progress)
    say(json.dumps(asdict(result), indent=1)) if as_json else display.show_evaluation(result)
    if plot:
        plot_curve(result, plot)


@app.command()
def refine(
    folder: opt.Folder,
    epochs: Annotated[int | None, typer.Option(min=1, help="Default: the paper's 120.")] = None,
    preset: opt.Preset = None,
    overrides: opt.Overrides = None,
) -> None:
    """The paper's slow last pass, for a GPU: fine-tune the backbone on the labels. It lapses when they change."""
    match = Match.open(folder)
    settings = opt.adjuster(preset, overrides)(match.manifest.settings)
    from teamsheet.workflows.refining import refine

    with showing_progress() as progress:
        losses = refine(match, settings.changed(None, {"epochs": epochs or settings.epochs}), progress)
    say(f"The loss went from {losses[0]:.2f} to {losses[-1]:.2f}. Exports use these names until a label changes.")


@app.command()
def train_detector(
    data: Annotated[Path, typer.Argument(metavar="DATA.yaml", help="A data set in the YOLO segmentation layout.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to give --detector later.")] = Path("detector"),
    steps: Annotated[int | None, typer.Option(min=1, help="Default: 2000. A large data set gains from more.")] = None,
    as_json: opt.AsJson = False,
) -> None:
    """Train the small detector on a labelled data set, and score it on the set's validation pictures."""
    from teamsheet.preprocess.student import from_dataset

    with showing_progress() as progress:
        scores = from_dataset.train_detector(data, out, steps or from_dataset.STEPS, progress)
    say(json.dumps(asdict(scores), indent=1)) if as_json else display.show_detector_scores(scores)


def _venue(port: int, media_root: Path | None, backend_url: str | None, share: bool) -> "Venue":
    from teamsheet.workflows.serving import Venue

    return Venue.choose(port, media_root, backend_url, share)


def _preprocess(videos: list[Path], folder: Path, adjust: Adjust, detections: Path | None) -> None:
    from teamsheet.preprocess import preprocess
    from teamsheet.preprocess.claiming import earlier_work
    from teamsheet.workflows.syncing import fetch_labels_if_any_may_be_missing

    found = earlier_work(folder)  # its settings hold, so that a forgotten option costs no work
    with showing_progress() as progress:
        match = preprocess(
            videos,
            folder,
            adjust(found.settings if found else Settings()),
            detections,
            progress,
            fetch_labels_if_any_may_be_missing,
        )
    say(f"{folder}: {len(match.tracklets)} tracklets in {match.manifest.frames} frames.")


def _serve(folders: Sequence[Path], roster: Roster | None, venue: "Venue", adjust: Adjust) -> None:
    from teamsheet.workflows import serving

    with ExitStack() as stack:
        with showing_progress() as progress:
            running = stack.enter_context(serving.serve(folders, roster, venue, adjust, progress))
        with suppress(KeyboardInterrupt):
            display.show_serving(running)
            running.wait()
    say("Stopped. The same command goes on where you left off.")
