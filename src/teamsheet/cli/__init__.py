"""The command line. Each command imports its heavy modules only when it is called, so that `--help` is quick."""

import io
import logging
import signal
import sys

import typer

from teamsheet.base.errors import TeamsheetError, explain
from teamsheet.cli import calibrating, history, labelling, preparing, results
from teamsheet.cli.groups import with_groups_expanded

app = typer.Typer(
    help="Name every player in a match video from a handful of labels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(labelling.run, labelling.demo, preparing.preprocess, preparing.season, labelling.serve, labelling.sync),
    *(results.status, results.export, results.report, results.find, results.evaluate, results.refine),
    *(history.history, history.undo, history.edit, calibrating.calibrate, preparing.train_detector),
):
    app.command()(with_groups_expanded(command))
app.command("import")(history.import_corrections)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a name that the terminal cannot show is no reason to fail
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("Warning: %(message)s"))
    log = logging.getLogger("teamsheet")
    log.addHandler(handler)
    log.propagate = False
    for stop in (
        signal.SIGINT,
        signal.SIGTERM,
    ):  # SIGINT is set too, since a shell's background jobs start with it ignored
        signal.signal(stop, signal.default_int_handler)
    try:
        app(prog_name="teamsheet")
    except (TeamsheetError, OSError) as error:
        sys.exit(f"Error: {explain(error)}")
