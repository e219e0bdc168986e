"""Arguments, progress and messages. Commands import their work when called, so `--help` is quick."""

import io
import logging
import signal
import sys

from teamsheet.cli.commands import app
from teamsheet.match import TeamsheetError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a name that the terminal cannot show is no reason to fail
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("Warning: %(message)s"))
    log = logging.getLogger("teamsheet")
    log.addHandler(handler)
    log.propagate = False
    for stop in (signal.SIGINT, signal.SIGTERM):  # SIGINT too, since a shell's background jobs ignore it
        signal.signal(stop, signal.default_int_handler)
    try:
        app(prog_name="teamsheet")
    except TeamsheetError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
