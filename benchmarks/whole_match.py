"""The synthetic stand-in for a whole match: python -m benchmarks.whole_match"""

import shutil
import subprocess
import time

import numpy as np

from benchmarks.footage import WORK, print_header, print_row
from teamsheet import OTHER, Loop
from teamsheet.evaluation.stand_in import StandIn
from tests.support.commands import COMMAND

LABELS_A_PLAYER = 3


def main():
    shutil.rmtree(WORK / "whole", ignore_errors=True)
    made = StandIn.generate(WORK / "whole")
    match, players = made.match, made.people < len(made.roster)
    truth = np.where(players, (made.people + 1).astype(str), OTHER)
    print(f"\n{len(match.tracklets)} tracklets, {len(match.tracklets.boxes)} boxes")

    print_header("Labels a player", "Player-time named right, %", "Estimate, %", "Slowest label, s")
    loop, weights = Loop(match, made.roster), match.tracklets.lengths * players
    (question,) = loop.suggest(1)
    for budget in range(1, LABELS_A_PLAYER + 1):
        seconds = []
        for _ in made.roster:
            started = time.perf_counter()
            loop.label(question, truth[question - 1])
            (question,) = loop.suggest(1)
            seconds.append(time.perf_counter() - started)
        right = np.average(loop.naming.named & (loop.naming.guesses == truth), weights=weights)
        print_row(budget, 100 * right, 100 * loop.estimate(), f"{max(seconds):.2f}")
    match.write_labels(loop.labels)
    match.write_naming(loop.naming)

    print_header("Command", "Seconds")
    exports = [
        ["export", "--format", name, "--out", WORK / "out"]
        for name in ("csv", "parquet", "mot", "coco", "cvat", "sportscode")
    ]
    for command, *arguments in (["status"], ["find", "--time", "45:00"], ["report"], *exports):
        started = time.perf_counter()
        subprocess.run([*COMMAND, command, match.folder, *arguments], check=True, capture_output=True)
        print_row(" ".join(["`" + command, *arguments[:2]]) + "`", time.perf_counter() - started)


if __name__ == "__main__":
    main()
