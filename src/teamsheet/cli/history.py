"""The commands that list the steps of a match's history, and undo them."""

import json
from dataclasses import asdict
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
