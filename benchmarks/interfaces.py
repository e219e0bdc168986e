"""Seconds for each `Loop` call, command and export: python -m benchmarks.interfaces [clip] [whole] [tenfold]

The last two are synthetic. Run it with nothing else on the machine.
"""

import shutil
import subprocess
import sys

import numpy as np

from benchmarks.footage import BROADCAST, DATA, WORK, print_header, print_row, simulated_match, timed
from benchmarks.metres import landmark_file
from teamsheet import MIXED, Loop, Match
from teamsheet.evaluation.annotator import Annotator
from teamsheet.export import FORMATS
from tests.support.commands import COMMAND

LABELS = 200
TIMED_LABELS = 20
UNSEEN_SEED = 7
NEED_FOOTAGE = ("label-studio", "video", "reel", "yolo", "reid", "epts")
QUESTION = "`label`, then `suggest(1)`, 95th percentile"


def subject(size):
    """The match, its roster, and who answers. Nothing was tuned on the simulated match of this seed."""
    if size == "clip":
        shutil.rmtree(WORK / "interfaces", ignore_errors=True)
        match = Match.open(shutil.copytree(BROADCAST.match().folder, WORK / "interfaces"))
        return match, match.adopt_roster(BROADCAST.truth().roster), Annotator(match, BROADCAST.truth()).answer
    made = simulated_match({"whole": 90, "tenfold": 900}[size], UNSEEN_SEED)
    return made.match, made.roster, lambda tracklet: made.answers[tracklet - 1]


def time_loop(match, roster, answer, times):
    shutil.rmtree(match.folder / "cache", ignore_errors=True)
    for name in ("`Loop(...)`, the first time", "`Loop(...)`"):
        with timed(times, name):
            loop = Loop(Match.open(match.folder), roster)
    while len(loop.labels) < min(LABELS, len(match.tracklets) // 3):
        for tracklet in loop.suggest(10):
            loop.label(tracklet, answer(tracklet))
    (question,) = loop.suggest(1)
    for _ in range(TIMED_LABELS):
        last, known = question, answer(question)
        with timed(times, QUESTION):
            loop.label(question, known)
            (question,) = loop.suggest(1)
    times[QUESTION] = [np.quantile(times[QUESTION], 0.95)]
    match.write_labels(loop.labels)
    match.write_naming(loop.naming)

    for name, call in {
        "`suggest(10)`": lambda: loop.suggest(10),
        "`prediction`, `conflicts`, `estimate` and `boxes`": lambda: (
            (loop.prediction(last), loop.conflicts(), loop.estimate(), loop.match.boxes(last))
        ),
        "`tracks`": loop.tracks,
        "`skip`, then `suggest(1)`": lambda: (loop.skip(question), loop.suggest(1)),
        "`unlabel`, then `suggest(1)`": lambda: (loop.unlabel(last), loop.suggest(1)),
        "`label` as mixed, then `suggest(1)`": lambda: (loop.label(last, MIXED), loop.suggest(1)),
    }.items():
        with timed(times, name):
            call()


def time_commands(match, size, times):
    """The simulated match has no footage, and so no pictures or metres. `benchmarks.growing whole` times those."""
    is_real = size == "clip"
    commands = {"--help": ["--help"]} | {name: [name, match.folder] for name in ("status", "history", "report")}
    commands["find"] = ["find", match.folder, "--time", "0:20"]
    if is_real:
        commands["evaluate"] = ["evaluate", match.folder, "--truth", DATA / BROADCAST.name / "truth.txt"]
        commands["calibrate"] = [
            "calibrate",
            match.folder,
            "--pitch",
            "soccer",
            "--landmarks",
            landmark_file(BROADCAST),
        ]
    for name in FORMATS:
        if is_real or name not in NEED_FOOTAGE:
            export = ["export", match.folder, "--format", name, "--out", WORK / "out" / name]
            commands[f"export --format {name}"] = export + ["--video", BROADCAST.video] * is_real
    commands["undo"] = ["undo", match.folder]
    for name, arguments in commands.items():
        with timed(times, f"`{name}`"):
            subprocess.run([*COMMAND, *arguments], check=True, capture_output=True)
        shutil.rmtree(WORK / "out", ignore_errors=True)
    with timed(times, "Baseline: Python's start with NumPy"):
        subprocess.run([sys.executable, "-c", "import numpy"], check=True)


if __name__ == "__main__":
    sizes = {size: {} for size in sys.argv[1:] or ("clip", "whole", "tenfold")}
    for size, times in sizes.items():
        match, roster, answer = subject(size)
        time_loop(match, roster, answer, times)
        time_commands(match, size, times)
    print_header("Seconds", *sizes)
    for name in dict.fromkeys(name for times in sizes.values() for name in times):
        print_row(name, *(f"{times[name][0]:.3f}" if name in times else "" for times in sizes.values()))
