"""`run` as a user meets it, in a browser: python -m benchmarks.growing [ten] [whole]

`whole` takes 90 minutes of looped TV clips through everything, and takes hours. Looping flatters the student and the
names, so only time, memory and disk are reported. The answers are arbitrary.
"""

import os
import random
import shutil
import sys
import time

import numpy as np
import psutil

from benchmarks.footage import BROADCAST, DATA, WORK, join_clips, looped, print_header, print_row, timed
from benchmarks.metres import landmark_file
from benchmarks.speed import convert_models, ten_minutes_video, watching_memory
from teamsheet import MIXED
from teamsheet.export import FORMATS
from teamsheet.match.storage.manifest import Manifest
from teamsheet.ml_backend.embedded.process import EmbeddedStudio
from tests.support.browser import Screen, chromium
from tests.support.commands import COMMAND, Running, free_port, wait_until

TELEVISION = [f"{name}/video" for name in ("soccer-broadcast", "soccer-tv", "soccer-retouched")]
THINKING_SECONDS, SUBMITS, WHOLE_SUBMITS = 2, 10, 100
LONGEST_SECONDS = 24 * 3600
ROSTER = DATA / BROADCAST.name / "roster.csv"


class Run:
    def __init__(self, video):
        self.folder, self.times, self.peaks = WORK / f"{video.stem}.match", {}, []
        arguments = ["--roster", ROSTER, "--match", self.folder, "--port", free_port()]
        self.command, self.random = Running("run", video, *arguments, log=WORK / "run.log"), random.Random(0)
        self.roster, self.screen = BROADCAST.truth().roster, None

    def start(self, browser, name):
        with timed(self.times, name):
            running = self.command.__enter__()
            login = *running.printed(": open "), *running.printed("Email:"), *running.printed("Password:")
            self.screen = Screen(browser, *login, self.roster)
            self.screen.label_all_tasks()
        return watching_memory(psutil.Process(running.process.pid), self.peaks)

    def label(self, name, count, answer=None):
        for _ in range(count):
            with timed(self.times, "The clip, after the screen"):
                self.screen.wait_for_clip()
            time.sleep(THINKING_SECONDS)
            self.screen.choose(answer or self.random.choice(self.roster.ids))
            with timed(self.times, name):
                self.screen.submit()

    def wait_for_the_end(self):
        self.screen.page.goto("about:blank")  # a playing clip would take the processor
        wait_until(lambda: Manifest.read(self.folder).complete, LONGEST_SECONDS)
        wait_until(lambda: "tracklets in" in self.command.output, LONGEST_SECONDS)

    def call(self, name, *arguments):
        with timed(self.times, f"`{name}`"):
            process = psutil.Popen([*COMMAND, *name.split(), self.folder, *arguments])
            with watching_memory(process, self.peaks):
                assert process.wait() == 0
        print(f"{name}: {self.times[f'`{name}`'][-1]:.1f} s, {self.peaks[-1]:.2f} GB", flush=True)

    def report(self):
        print(f"\nPeak memory, without Label Studio: {max(self.peaks):.2f} GB.")
        print(f"The folder: {sum(path.stat().st_size for path in self.folder.rglob('*')) / 1e9:.2f} GB.")
        print_header("Seconds", "Median", "Slowest")
        for name, seconds in self.times.items():
            print_row(name, f"{np.median(seconds):.2f}", f"{max(seconds):.2f}")


def ten(browser):
    run = Run(ten_minutes_video())
    shutil.rmtree(run.folder, ignore_errors=True)
    with timed(run.times, "The whole job"), run.start(browser, "The first question"):
        run.label("A submit while preprocessing runs", SUBMITS)
        run.wait_for_the_end()
    run.screen.label_all_tasks()
    run.label("A submit after it", SUBMITS)
    run.command.__exit__()
    run.report()


def whole(browser):
    run = Run(looped(join_clips("television", TELEVISION, (1280, 720))[0], 90))
    shutil.rmtree(run.folder, ignore_errors=True)
    with timed(run.times, "The whole job"):
        with run.start(browser, "The first question"):
            run.label("A submit while preprocessing runs", SUBMITS)
            run.label('"Mixed"', 1, MIXED)
            run.command.process.kill()
        with run.start(browser, "The first question after a kill"):
            run.label("A submit while preprocessing runs", SUBMITS)
            run.wait_for_the_end()
    with watching_memory(psutil.Process(run.command.process.pid), run.peaks):
        run.screen.label_all_tasks()
        run.label('"Mixed"', 1, MIXED)
        run.label("A submit after it", WHOLE_SUBMITS - 2 * SUBMITS)
    run.command.__exit__()
    run.call("calibrate", "--pitch", "soccer", "--landmarks", landmark_file(BROADCAST, 720 / 1080))
    run.call("status")
    run.call("find", "--time", "45:00")
    run.call("report", "--out", WORK / "out" / "report.html")
    for name in FORMATS:
        run.call(f"export --format {name}", "--out", WORK / "out" / name)
        shutil.rmtree(WORK / "out")
    run.report()


if __name__ == "__main__":
    os.environ["TEAMSHEET_HOME"] = str(WORK / "home")
    convert_models()
    with EmbeddedStudio(0):  # which makes its database
        pass
    with chromium() as browser:
        for part in sys.argv[1:] or ("ten", "whole"):
            {"ten": ten, "whole": whole}[part](browser)
