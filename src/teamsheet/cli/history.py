"""The commands that list the steps of a match's history, and undo them."""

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
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `export --format shots`, after editing.")],
) -> None:
    """Take in your corrections to the shots, as one step of the history."""
    from teamsheet.workflows.importing import import_shots

    with showing_progress() as progress:
        changed = import_shots(Match.open(folder), file, progress)
    say("\n".join(f"Now {shot}." for shot in changed) or f"{file} has the shots as they are. Nothing was changed.")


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
