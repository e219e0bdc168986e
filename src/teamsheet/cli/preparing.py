"""The commands that run before labelling: preprocessing, and training a detector."""

import json
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from teamsheet.base.errors import TeamsheetError
from teamsheet.cli import display
from teamsheet.cli import options as opt
from teamsheet.cli.display import say, showing_progress
from teamsheet.readers.season import read_season


def preprocess(match: opt.MatchOptions, options: opt.PreprocessOptions) -> None:
    """Find the people in a match and build their tracklets. Run it again to resume."""
    job = match.job(options)
    from teamsheet.workflows.preparing import open_executor, prepare

    with showing_progress() as progress, open_executor(options.scheduler, progress) as executor:
        made = prepare(job, executor, progress)
    display.show_match(made)


def season(
    matches: Annotated[
        Path,
        typer.Argument(metavar="LIST", help="A video a line, a table of match and video, or a folder of videos."),
    ],
    options: opt.PreprocessOptions,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the match folders go.")] = Path(),
) -> None:
    """Preprocess a list of matches. One that fails does not stop the rest. Run it again to resume."""
    adjust, season_matches = options.adjuster(), read_season(matches)
    from teamsheet.workflows.preparing import open_executor, prepare_season

    failed = []
    with ExitStack() as stack:
        with showing_progress() as progress:
            executor = stack.enter_context(open_executor(options.scheduler, progress))
        for folder, outcome in prepare_season(season_matches, out, adjust, executor, showing_progress):
            if isinstance(outcome, str):
                failed.append(folder.name)
                say(f"{folder} failed: {outcome}")
            else:
                display.show_match(outcome)
    if failed:
        raise TeamsheetError(f"{len(failed)} of {len(season_matches)} matches failed: {', '.join(failed)}.")


def train_detector(
    data: Annotated[Path, typer.Argument(metavar="DATA.yaml", help="A data set in the YOLO segmentation layout.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to give --detector later.")] = Path("detector"),
    steps: Annotated[int | None, typer.Option(min=1, help="Default: 2000. A large data set gains from more.")] = None,
    as_json: opt.AsJson = False,
) -> None:
    """Train the small detector on a labelled data set, and score it on the set's validation pictures."""
    from teamsheet.detection.student import from_dataset

    with showing_progress() as progress:
        scores = from_dataset.train_detector(data, out, steps or from_dataset.STEPS, progress)
    say(json.dumps(asdict(scores), indent=1)) if as_json else display.show_detector_scores(scores)
