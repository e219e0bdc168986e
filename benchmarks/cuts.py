"""Names across cuts: python -m benchmarks.cuts [recuts|cameras|rugby|training|human|stopping|reads|cost]...

The constants were tuned on recuts with seeds 3 to 6 and on the uncut clips. Those with seeds 0 to 2 were only measured.
"""

import sys
import time
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from unittest import mock

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.footage import (
    BROADCAST,
    BROADCAST_IN_6,
    CLIPS,
    RETOUCHED_IN_12,
    RUGBY,
    TWO_CAMERAS,
    Clip,
    print_header,
    print_row,
)
from benchmarks.television import read_table
from teamsheet import OTHER, Loop, Roster, Settings
from teamsheet.appearance.texture import Texture
from teamsheet.evaluation.annotator import Annotator, Limits
from teamsheet.evaluation.curve import Trial, evaluate
from teamsheet.identity.classifiers import quick
from teamsheet.identity.numbers import SCORE_GRADES
from teamsheet.match import Label
from teamsheet.match.computed.pictures import CLEAR_PIXELS
from teamsheet.preprocess.chunk import crops

SEEDS = 3
FOOTAGE = {
    "soccer-broadcast in 6 shots": BROADCAST_IN_6,
    "soccer-retouched in 12 shots": RETOUCHED_IN_12,
    "basketball-two-cameras": [TWO_CAMERAS],
}
CHEST = (0.5, 0.3)
"""In shares of a box. A spot that is in several boxes goes to that in which it is nearest to this."""


def mean_curve(clips, budgets, limits=None):
    """The ceiling, and for each budget the named IDF1, the share named wrong and the estimate's error."""
    results = [evaluate(c.match(), c.truth(), Settings(), Trial(budgets, SEEDS, limits or Limits())) for c in clips]
    points = [[(p.named_idf1, p.wrong, p.estimate - p.right) for p in result.curve] for result in results]
    return float(np.mean([result.ceiling for result in results])), *np.mean(points, axis=0).T


def slashed(values, sign=""):
    return " / ".join(f"{value:{sign}.1f}" for value in values)


def recuts():
    print_header("Footage", "Ceiling", "Named IDF1 at 0 / 1 / 2 / 3 labels", "Named wrong, %", "Estimate's error")
    for title, clips in (FOOTAGE | {"basketball-tv": [Clip("basketball-tv")]}).items():
        ceiling, named_idf1, wrong, error = mean_curve(clips, [0, 1, 2, 3])
        print_row(title, ceiling, slashed(named_idf1), slashed(wrong), slashed(error, "+"))


def cameras():
    """No numbers on the roster, and every tracklet of the first camera labelled."""
    match, truth = TWO_CAMERAS.match(), TWO_CAMERAS.truth()
    annotator, is_second, rows = Annotator(match, truth), match.shots.at(match.tracklets.first) > 0, []
    for seed in range(SEEDS):
        loop = Loop(match, Roster.of([replace(player, number="") for player in truth.roster]), Settings(seed=seed))
        loop.set_labels(Label(int(id), annotator.answer(id), 0) for id in match.tracklets.ids[~is_second])
        players = annotator.tally[:, :-1]
        given = loop.naming.named[:, None] & (loop.naming.guesses[:, None] == np.array(truth.roster.ids))
        right, wrong = (players * given).sum(axis=1), (players * ~given).sum(axis=1) * given.any(axis=1)
        overall = right.sum() / players.sum(), wrong.sum() / players.sum(), loop.estimate()
        rows.append((right[is_second].sum() / players[is_second].sum(), *overall))
    print_header("Second camera named right, %", "Both: right", "Wrong", "Estimate")
    print_row(*(100 * np.mean(rows, axis=0)).tolist())


def numbered_spots(match):
    """The roster id of each spot that has a number, and the row of its tracklet, or None."""
    spots, (rows, frames, at) = read_table(RUGBY, "spots.csv"), match.tracklets.unroll(np.arange(len(match.tracklets)))
    for frame in sorted({int(spot["frame"]) for spot in spots}):
        here, boxes = [s for s in spots if int(s["frame"]) == frame], match.tracklets.boxes[at[frames == frame]]
        places = (np.array([[s["x"], s["y"]] for s in here], float)[:, None] - boxes[:, :2]) / boxes[:, 2:]
        inside = ((places >= 0) & (places <= 1)).all(axis=2)
        pairs = zip(*linear_sum_assignment(np.where(inside, np.linalg.norm(places - CHEST, axis=2), 100)), strict=True)
        found = {spot: rows[frames == frame][box] for spot, box in pairs if inside[spot, box]}
        yield from ((f"{s['team']}-{s['number']}", found.get(n)) for n, s in enumerate(here) if s["number"])


def rugby():
    """One label a team: its longest, second or third longest tracklet that has a numbered spot."""
    match, roster, rows = RUGBY.match(), Roster.read(RUGBY.folder / "roster.csv"), []
    spots = list(numbered_spots(match))
    for seed in range(SEEDS):
        loop = Loop(match, roster, Settings(seed=seed))
        for team in roster.teams:
            own = {(-match.tracklets.lengths[r], r, id) for id, r in spots if r is not None and id.startswith(team)}
            for _, row, player in sorted(own)[seed : seed + 1]:
                loop.label(match.tracklets.ids[row], player)
        names = [(id, None if row is None else loop.naming.at(row).name) for id, row in spots]
        rows.append(np.mean([(name == id, name not in (id, None, OTHER)) for id, name in names], axis=0))
    print_header(f"Of {len(spots)} numbered spots: named right, %", "Wrong")
    print_row(*(100 * np.mean(rows, axis=0)).tolist())


def training():
    print_header("Named IDF1 at 1 / 2 labels", *FOOTAGE, "Mean at 2")
    untrained = mock.patch.object(quick.OutputLayer, "of", return_value=None)
    for title, change in (("Retrained on each label", nullcontext()), ("Not retrained", untrained)):
        with change:
            scores = [mean_curve(clips, [1, 2])[1] for clips in FOOTAGE.values()]
        print_row(title, *map(slashed, scores), float(np.mean(scores, axis=0)[1]))


def human():
    """He names a player only if a clear crop has a tenth of the picture's height, or the number was read."""
    print_header("Footage", "Named IDF1 at 1 / 2 / 3 answers", "Named wrong, %", "Estimate's error")
    for title, clips in FOOTAGE.items():
        _, named_idf1, wrong, error = mean_curve(clips, [1, 2, 3], Limits(team_below=0.1))
        print_row(title, slashed(named_idf1), slashed(wrong), slashed(error, "+"))


def stopping():
    """The simulated annotator stops when the screen says that he can."""
    print_header("Footage", "Labels a person", "Named IDF1 then", "At 4 labels")
    for title, clips in (FOOTAGE | {clip.name: [clip] for clip in (*CLIPS, Clip("basketball-tv"))}).items():
        rows = []
        for clip in clips:
            match, truth = clip.match(), clip.truth()
            loop, annotator = Loop(match, truth.roster), Annotator(match, truth)
            while not loop.is_done():
                (question,) = loop.suggest(1)
                loop.label(question, annotator.answer(question))
            budgets = [len(loop.labels) / len(truth.roster), 4]
            scores = [evaluate(match, truth, Settings(), Trial([each], 1)).curve[0].named_idf1 for each in budgets]
            rows.append((budgets[0], *scores))
        print_row(title, *np.mean(rows, axis=0).tolist())


def reads():
    """How often a read is the number of the player whom its tracklet mostly shows."""
    columns = []
    for clip in (TWO_CAMERAS, Clip("basketball-tv"), RUGBY):
        match = clip.match()
        worn = np.full(len(match.tracklets), "", "U2")
        if clip is RUGBY:
            for id, row in numbered_spots(match):
                worn[[] if row is None else row] = id.partition("-")[2]
        else:
            worn[:] = np.array([*(p.number for p in clip.truth().roster), ""])[clip.truth().tally(match).argmax(axis=1)]
        is_large = match.crops.heights * match.manifest.height >= CLEAR_PIXELS
        columns.append((worn[match.crops.rows], match.crops.numbers, match.crops.number_scores, is_large))
    worn, read, scores, is_large = map(np.concatenate, zip(*columns, strict=True))
    verdicts = np.where(worn == read, 0, np.where(np.char.find(worn, read) >= 0, 1, 2))
    digits, grades = np.char.str_len(read) * (worn != ""), np.digitize(scores, SCORE_GRADES)
    print_header("Reads: right / half the number / wrong", "Score under 0.85", "To 0.95", "Higher")
    for title, own in {
        f"One digit, on somebody under {CLEAR_PIXELS} pixels tall": (digits == 1) & ~is_large,
        "One digit, on somebody taller": (digits == 1) & is_large,
        "Two digits": digits == 2,
    }.items():
        counts = [np.bincount(verdicts[own & (grades == grade)], minlength=3) for grade in range(3)]
        print_row(title, *(" / ".join(map(str, each)) for each in counts))


def cost():
    """Processor seconds for texture, kit colours and numbers, against all the rest of the same run."""
    print_header("Footage", "Detector", "Added seconds", "The rest", "Added, %")
    for clip, teach in ((RUGBY, "never"), (BROADCAST, "never"), (BROADCAST, "always")):
        settings, added = Settings(teach=teach), []
        if teach == "always":  # teaching is left out, since a whole match needs it only once
            settings = Settings(detector=str(clip.match("taught", settings).folder))

        def counted(step, added=added):
            def run(*arguments):
                started = time.perf_counter()
                outcome = step(*arguments)
                added.append(time.perf_counter() - started)
                return outcome

            return run

        with ExitStack() as stack:
            for owner, name in ((crops, "read_numbers"), (crops, "describe_kits"), (Texture, "describe")):
                stack.enter_context(mock.patch.object(owner, name, counted(getattr(owner, name))))
            started = time.process_time()
            clip.match(f"cost-{time.time():.0f}", settings)
        rest = time.process_time() - started - sum(added)
        print_row(clip.name, "student" if teach == "always" else "teacher", sum(added), rest, 100 * sum(added) / rest)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (recuts, cameras, rugby, training, human, stopping, reads, cost)}
    for part in sys.argv[1:] or parts:
        parts[part]()
