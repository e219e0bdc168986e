"""The command that gives a match metres."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from teamsheet.cli import options as opt
from teamsheet.cli.display import say, showing_progress
from teamsheet.match import Match

if TYPE_CHECKING:
    from teamsheet.workflows.calibrating import Calibrated

_PITCHES = "soccer, rugby, basketball (FIBA), basketball-nba, volleyball, or a file. Default: the match's."


def calibrate(
    folder: opt.Folder,
    pitch: Annotated[str | None, Option(metavar="NAME|FILE", help=_PITCHES)] = None,
    size: Annotated[str | None, Option(metavar="LxW", help="The pitch's metres, such as 100x64.")] = None,
    landmarks: Annotated[
        Path | None, Option(metavar="CSV", help="In place of clicking: frame,x,y,pitch_x,pitch_y.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="The embedded Label Studio's port. Default: any free one.")] = 0,
    media_root: opt.MediaRoot = None,
) -> None:
    """Click a few landmarks of the pitch, to get positions, distances and speeds in metres."""
    from teamsheet.pitch.descriptions import parse_size
    from teamsheet.workflows import calibrating

    match = Match.open(folder)
    chosen = calibrating.choose_pitch(match, pitch, parse_size(size) if size else None)
    if landmarks:
        with showing_progress() as progress:
            outcome = calibrating.calibrate_from_file(match, chosen, landmarks, progress)
        _report(outcome)
        return

    from teamsheet.ml_backend.home import Credentials
    from teamsheet.workflows.clicking import clicking

    with ExitStack() as stack:
        progress = stack.enter_context(showing_progress())
        running = stack.enter_context(clicking(match, chosen, port, media_root, progress))
        with suppress(KeyboardInterrupt):
            say(f"{folder.name}: open {running.url}")
            if running.studio.embedded:
                say(f"Email:    {Credentials.load().email}\nPassword: {Credentials.load().password}")
            say("Click the landmarks, and submit. Ctrl-C stops; landmarks are kept.")
            running.wait(_report)
    say("Stopped. Exports and the report use the landmarks that were submitted.")


def _report(outcome: Calibrated | str) -> None:
    if isinstance(outcome, str):
        say(outcome)
        return
    for warning in outcome.warnings:
        say(warning)
    say(f"{outcome.share:.0%} of the live frames have metres. Check the pink lines in {outcome.picture}")
    if outcome.next_frame:
        say(f"More landmarks would add most on frame {outcome.next_frame}.")
