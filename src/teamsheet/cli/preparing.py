"""The commands that come before the first label."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from teamsheet.cli import display
from teamsheet.cli import options as opt
from teamsheet.cli.display import say, showing_progress
from teamsheet.match import TeamsheetError
from teamsheet.match.progress import Progress
from teamsheet.match.season import read_season
from teamsheet.match.settings import Adjust


def preprocess(
    videos: opt.Videos,
    match: opt.MatchFolder = None,
    detections: opt.DetectionsFile = None,
    detector: opt.DetectorName = None,
    ball: opt.Ball = False,
    masks: opt.Masks = False,
    ranges: opt.Ranges = None,
    scheduler: opt.Scheduler = None,
    preset: opt.Preset = None,
    overrides: opt.Overrides = None,
) -> None:
    """Find the people in a match and build their tracklets. Run it again to resume."""
    adjust = opt.adjuster(preset, overrides, detector=detector, ball=ball, masks=masks, ranges=opt.read_ranges(ranges))
    make_match(videos, opt.match_folder(match, videos), adjust, detections, scheduler)


def season(
    matches: Annotated[
        Path,
        typer.Argument(metavar="LIST", help="A video a line, a table of match and video, or a folder of videos."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the match folders go.")] = Path(),
    detector: opt.DetectorName = None,
    ball: opt.Ball = False,
    masks: opt.Masks = False,
    scheduler: opt.Scheduler = None,
    preset: opt.Preset = None,
    overrides: opt.Overrides = None,
) -> None:
    """Preprocess a list of matches. One that fails does not stop the rest. Run it again to resume."""
    adjust, fixtures = opt.adjuster(preset, overrides, detector=detector, ball=ball, masks=masks), read_season(matches)
    from teamsheet.workflows.preparing import hire, prepare_season

    failed = []
    with ExitStack() as stack:
        with showing_progress() as progress:
            workers = stack.enter_context(hire(scheduler, progress))
        for folder, outcome in prepare_season(fixtures, out, adjust, workers, showing_progress):
            if isinstance(outcome, str):
                failed.append(folder.name)
                say(f"{folder} failed: {outcome}")
            else:
                display.show_match(outcome)
    if failed:
        raise TeamsheetError(f"{len(failed)} of {len(fixtures)} matches failed: {', '.join(failed)}.")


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


def make_match(
    videos: list[Path],
    folder: Path,
    adjust: Adjust,
    detections: Path | None,
    scheduler: str | None = None,
    rehearse: Callable[[Progress], None] | None = None,
) -> None:
    from teamsheet.workflows.preparing import Job, hire, prepare

    with showing_progress() as progress, hire(scheduler, progress) as workers:
        match = prepare(Job(videos, folder, adjust, detections), workers, progress, rehearse)
    display.show_match(match)
