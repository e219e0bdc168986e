"""Printing progress to standard error and results to standard output. Users' text is never read as Rich markup."""

import shlex
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars
from rich.table import Column, Table

from teamsheet.base.progress import Progress
from teamsheet.base.times import clock
from teamsheet.match import Match
from teamsheet.match.computed.coverage import Coverage

if TYPE_CHECKING:
    from teamsheet.detection.student.scoring import Scores
    from teamsheet.evaluation.curve import Evaluation
    from teamsheet.workflows.history import Entry
    from teamsheet.workflows.reviewing import Sighting
    from teamsheet.workflows.serving import Serving

_LOG_SECONDS = 10
"""Without a terminal, a stage prints its progress at most this often. Set by hand."""
_HEADINGS = {
    "labels_per_person": "labels per person",
    "named_idf1": "named IDF1",
    "idf1": "IDF1",
    "hota": "HOTA",
    "mota": "MOTA",
    "id_switches": "identity switches",
    "detection_recall": "detection recall",
    "team_recall": "team recall",
    "identity_recall": "identity recall",
    "right": "named right",
    "wrong": "named wrong",
    "unnamed": "unnamed",
    "estimate": "estimate of right",
}


def say(text: str) -> None:
    print(text, flush=True)


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """Show progress as bars on a terminal, or as an occasional line when standard error is redirected."""
    console = Console(stderr=True, soft_wrap=True)
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TextColumn("ETA")
    bars = Bars(
        *columns,
        TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=sys.stdout.isatty(),
    )
    tasks: dict[str, TaskID] = {}
    logged: dict[str, float] = {}

    def progress(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage, completed=done, total=total if total > 1 else None)
            logged[stage] = time.monotonic() - _LOG_SECONDS + 1  # the first ETA is due after one second
            if not console.is_terminal:
                print(f"{stage}...", file=sys.stderr)
        bars.update(tasks[stage], completed=done, total=total if total > 1 else None, visible=done < total)
        if not console.is_terminal and done < total and time.monotonic() > logged[stage] + _LOG_SECONDS:
            left = bars.tasks[tasks[stage]].time_remaining
            if left is not None:
                logged[stage] = time.monotonic()
                print(f"{stage}: {done / total:.0%}, ETA {clock(left)}", file=sys.stderr)

    with bars:
        yield progress


def show_match(match: Match) -> None:
    if match.manifest.complete:
        say(f"{match.folder}: {len(match.tracklets)} tracklets in {match.manifest.frames} frames.")
    else:
        say(f"{match.folder}: {len(match.tracklets)} tracklets so far. You can label while preprocessing goes on.")


def show_serving(serving: Serving) -> None:
    for served in serving.matches:
        record = served.record.model_copy(update={"public_url": None}) if serving.embedded else served.record
        say(f"{served.match.folder.name}: open {record.link}")
    if login := serving.login:
        say(f"Email:    {login.email}\nPassword: {login.password}")
    for invitation in serving.invitations:
        say(f"Invite:   {invitation}")
    folder = serving.matches[0].match.folder
    say(f'Click "Label All Tasks". Export at any time with: teamsheet export {folder}\nCtrl-C stops; labels are kept.')


def show_status(status: dict[str, Any], folder: Path) -> None:
    say(f"{status['name']}: {clock(status['frames'] / status['fps'])} long, {status['tracklets']} tracklets")
    if status["missing"]:
        say(str(Coverage(status["preprocessed"], status["missing"])))
    if status["shots"] > 1:
        say(f"Shots: {status['shots']}, of which replays: {status['replays']}. Replays do not count as time on screen.")
    accepted = f" ({status['accepted']} accepted in bulk)" if status["accepted"] else ""
    say(f"Labels: {status['labels']}{accepted}, skipped: {status['skipped']}")
    if status["corrected_boxes"]:
        say(f"Corrected boxes: {status['corrected_boxes']}")
    if status["landmarks"]:
        say(f"Pitch: {status['pitch']}, with {status['landmarks']} landmarks")
    if status["set_aside"]:
        say(f"Set aside, since they fit no tracklet: {status['set_aside']}")
    if status["just_deleted"] > 1:
        undo = f"teamsheet undo {shlex.quote(str(folder))}"
        say(f"The last step deleted {status['just_deleted']} labels. To bring them back: {undo}")
    if status["estimate"] is not None:
        found = f"Found {status['found']} of {len(status['players'])}."
        say(f"{found} Named right: about {status['estimate']:.0%} of tracked player-time")
        numbers = (Column(title, justify="right") for title in ("labels", "on screen", "named right"))
        table = Table("id", "player", "team", *numbers, box=box.SIMPLE_HEAD)
        for p in status["players"]:
            title = f"{p['number']} {p['name']}".strip()
            table.add_row(p["id"], title, p["team"], str(p["labels"]), clock(p["seconds"]), f"{p['estimate']:.0%}")
        _print(table)
    elif status["labels"]:
        say("The names are older than the labels. `teamsheet export` or `serve` brings them up to date.")
    if status["to_review"]:
        say(f"To review: {status['to_review']}")
    for conflict in status["conflicts"]:
        say(f"  {conflict['message']}")
    if (studio := status["label_studio"])["serving"]:
        say(f"Label Studio: {studio['link']}")
        say(f"Predictions waiting to be refreshed: {studio['backlog']}")
    else:
        newer = ". It has newer labels, which `sync` or `export` fetches" if studio["has_newer_labels"] else ""
        say(f"Label Studio: not being served{newer}")


def show_history(entries: Iterable[Entry]) -> None:
    for entry in entries:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.time)) if entry.time else ""
        say(f"{entry.step:>5}  {when:16}  {entry.text}{f' ({entry.by})' if entry.by else ''}")


def show_sightings(found: list[Sighting]) -> None:
    for each in found:
        sure = "labelled" if each.labelled else f"{each.confidence:.0%} sure" if each.player else "-"
        sure += ", accepted" if each.source == "accepted" else ""
        place = f"x={each.box[0]:.0f} y={each.box[1]:.0f}"
        say(f"{each.title:24} {sure:19} {place:14} tracklet {each.tracklet:<6} {each.url or ''}".rstrip())
    if not found:
        say("Nobody is tracked then.")


def show_evaluation(evaluation: Evaluation) -> None:
    rows = [[title, *(f"{getattr(p, name):.1f}" for p in evaluation.curve)] for name, title in _HEADINGS.items()]
    table = Table(rows[0][0], *(Column(budget, justify="right") for budget in rows[0][1:]), box=box.SIMPLE_HEAD)
    for row in rows[1:]:
        table.add_row(*row)
    _print(table)
    say(f"Ceiling of named IDF1, with every tracklet named right: {evaluation.ceiling:.1f}")


def show_detector_scores(scores: Scores) -> None:
    titles = ("objects", "precision", "recall", "box mAP 50-95", "mask mAP 50-95")
    table = Table("class", *(Column(title, justify="right") for title in titles), box=box.SIMPLE_HEAD)
    for row in scores.classes:
        table.add_row(*("-" if value is None else str(value) for value in vars(row).values()))
    _print(table)
    say(f"People of any role: recall {scores.person_recall or '-'} %, mean mask IoU {scores.person_mask_iou or '-'} %")


def _print(table: Table) -> None:
    Console(markup=False, emoji=False, highlight=False).print(table)
