"""What splits, bulk accepts and undo cost on a whole match: python -m benchmarks.slips

The match is synthetic, and its working copy is soccer-broadcast's, looped to 90 minutes.
"""

import itertools
import os
import random
import shutil
import time
from contextlib import contextmanager

import httpx
import numpy as np
import psutil

from benchmarks.footage import BROADCAST, WORK, print_header, print_row
from benchmarks.interfaces import subject
from teamsheet import MIXED, Loop, Match
from teamsheet.ml_backend.embedded.process import EmbeddedStudio
from teamsheet.ml_backend.project.record import ProjectRecord, Serving, read_tasks
from teamsheet.video import join_copies
from teamsheet.workflows.exporting import ExportOptions, Selection, export
from tests.support.commands import Api, Running, status, teamsheet

SUBMITS = 12
ACCEPTED = 10_500
WATCH_SECONDS = 30


def whole_match():
    """A fresh copy with a label a player, and who answers."""
    match, roster, answer = subject("whole")
    Loop(match, roster)  # which caches the encoder
    shutil.rmtree(WORK / "slips", ignore_errors=True)
    match = Match.open(shutil.copytree(match.folder, WORK / "slips", copy_function=shutil.copyfile))
    clip, times = BROADCAST.match(), match.timeline.copy_times
    loops = np.split(times, range(clip.manifest.frames, len(times), clip.manifest.frames))
    join_copies(zip(itertools.repeat(clip.folder / "media" / "video.mp4"), loops), match.folder / "media" / "video.mp4")
    loop = Loop(match, roster)
    for tracklet in loop.suggest(len(roster)):
        loop.label(tracklet, answer(tracklet))
    match.write_labels(loop.labels)
    return match, answer


class Meter:
    """Seconds, the processor time of all of these processes, and what the first of them reads."""

    def __init__(self, *processes):
        self.processes, self.rows = processes, {}

    def now(self):
        busy = sum(sum(process.cpu_times()[:2]) for process in self.processes)
        return np.array([time.perf_counter(), busy, self.processes[0].io_counters().read_chars / 1e6])

    @contextmanager
    def __call__(self, name):
        before = self.now()
        yield
        self.rows.setdefault(name, []).append(self.now() - before)


def label(api, answer, meter, name):
    for _ in range(SUBMITS):
        task = api.next_task()
        with meter(name):
            api.answer(task["id"], str(answer(task["data"]["tracklet"])))


def measure(match, answer, api, backend, meter):
    tasks = {tracklet: task for task, tracklet in read_tasks(match).items()}
    label(api, answer, meter, "A label")
    long = match.tracklets.ids[match.tracklets.lengths > 2 * match.manifest.fps].tolist()
    longest = match.tracklets.ids[np.argsort(-match.tracklets.lengths)[:3]].tolist()
    for tracklet in random.Random(0).sample(long, SUBMITS - len(longest)) + longest:
        with meter('"Mixed"'):
            api.answer(tasks[tracklet], MIXED)

    teamsheet("sync", match.folder)
    with meter(f"Accepting {ACCEPTED:,} in bulk"):
        api.accept(sorted(tasks.values())[:ACCEPTED])
    for _ in range(3):
        with meter("A fetch after that"):
            backend.post("/sync", json={"project": api.project}).raise_for_status()
    label(api, answer, meter, "A label after that")
    backlog = Serving.read(match.folder).backlog
    time.sleep(WATCH_SECONDS)
    print(f"\nWith {len(status(match.folder)['conflicts'])} conflicts, the backlog went from {backlog}", end=" ")
    print(f"to {Serving.read(match.folder).backlog} in {WATCH_SECONDS} s.")
    with meter("`undo` of the bulk accept"):
        teamsheet("undo", match.folder, status(match.folder)["steps"] - SUBMITS)
    assert status(match.folder)["accepted"] == 0


if __name__ == "__main__":
    os.environ["TEAMSHEET_HOME"] = str(WORK / "home")
    shutil.rmtree(WORK / "home", ignore_errors=True)
    match, answer = whole_match()
    print(f"The working copy has {(match.folder / 'media' / 'video.mp4').stat().st_size / 1e9:.1f} GB.")
    with EmbeddedStudio(0) as server:
        (studio,) = psutil.Process().children()
        env = {"LABEL_STUDIO_URL": server.url, "LABEL_STUDIO_API_KEY": server.credentials.token}
        with Running("serve", match.folder, "--media-root", server.studio.media_root, log=WORK / "log", env=env) as run:
            api = Api(server.url, server.credentials.token, ProjectRecord.read(match.folder).project)
            url, auth = api("GET", "ml/", project=api.project)[0]["url"], ("", server.credentials.secret)
            meter = Meter(psutil.Process(run.process.pid), studio)
            measure(match, answer, api, httpx.Client(base_url=url, auth=auth, timeout=None), meter)
            exports = Meter(psutil.Process())
            with exports("Exporting two seconds of video"):
                export(
                    match,
                    "video",
                    WORK / "two-seconds.mp4",
                    ExportOptions(Selection(ranges=[(4000, 4002)]), force=True),
                )
    print_header("Median, most", "Seconds", "Processor seconds, with Label Studio's", "MB read by teamsheet")
    for name, rows in (meter.rows | exports.rows).items():
        print_row(name, *(f"{np.median(column):.2f}, {max(column):.2f}" for column in np.transpose(rows)))
