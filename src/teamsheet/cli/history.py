"""The commands that correct a match, list the steps of its history, and undo them."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from teamsheet.cli import display
from teamsheet.cli import options as opt
from teamsheet.cli.display import say, showing_progress
from teamsheet.match import Match
from teamsheet.match.folder import read_history


def history(folder: opt.Folder, as_json: opt.AsJson = False) -> None:
    """List the work on a match as numbered steps: labels, bulk accepts, deletions and roster changes."""
    from teamsheet.workflows.history import describe_history
    from teamsheet.workflows.syncing import up_to_date

    match = Match.open(folder)
    with showing_progress() as progress:
        entries = list(describe_history(match, up_to_date(match, progress).work.history))
    if as_json:
        say(json.dumps(list(map(asdict, entries)), indent=1))
    else:
        display.show_history(entries) if entries else say("Nothing has been done yet.")


def import_corrections(
    folder: opt.Folder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An edited export: mot, cvat, label-studio or shots.")],
    force: Annotated[bool, typer.Option("--force", help="Take it even if most of its boxes have changed.")] = False,
) -> None:
    """Take in your corrections to boxes or shots, as one step of the history."""
    from teamsheet.workflows.importing import import_file

    with showing_progress() as progress:
        outcome = import_file(Match.open(folder), file, force, progress)
    say(outcome)


def edit(
    folder: opt.Folder,
    ranges: Annotated[list[str], typer.Option("--range", metavar="START-END", help="Such as 12:30-12:40.")],
    player: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only this player. Repeatable.")] = None,
) -> None:
    """Open a stretch of a served match in Label Studio, to move, add and delete boxes."""
    from teamsheet.workflows.editing import edit_boxes
    from teamsheet.workflows.exporting import Selection

    with showing_progress() as progress:
        url = edit_boxes(Match.open(folder), Selection(player or (), opt.read_ranges(ranges)), progress)
    say(f"Open {url}\nCorrect the boxes and submit. Your changes are taken in within seconds.")


def undo(
    folder: opt.Folder,
    step: Annotated[int | None, typer.Argument(help="Its number in `teamsheet history`. Default: the last.")] = None,
) -> None:
    """Take a step back, in the match folder and in Label Studio. That is a step too, so it can be undone."""
    from teamsheet.workflows import syncing
    from teamsheet.workflows.history import describe_history

    match = Match.open(folder)
    with showing_progress() as progress:
        syncing.undo(match, step, progress)
    display.show_history([each for each in describe_history(match, read_history(folder)) if each.kind == "undo"][-1:])
