"""Linking and association on real crowded motion without pixels: python -m benchmarks.crowds

SportsMOT's true boxes are filmed as drawn players and detected with noise. In one variant team-mates look
exactly alike, so that nothing but motion can tell them apart.
"""

import tarfile

import numpy as np

from benchmarks.footage import DATA, WORK, print_header, print_row
from benchmarks.peers import TRACKERS, figures, peer_tracks
from teamsheet import Settings
from teamsheet.evaluation.annotator import Annotator
from teamsheet.evaluation.curve import Trial, evaluate
from teamsheet.evaluation.drawing import KITS
from teamsheet.evaluation.synthetic import SIZE, SyntheticMatch
from teamsheet.evaluation.truth import Truth
from teamsheet.preprocess import preprocess

SPORTS = {"basketball": 10, "volleyball": 12}
"""The files do not name their sport, so it goes by how many people they have."""
SEQUENCES, FRAMES, JITTER, MISSES = 3, 500, 0.04, 0.05


def sequences(people):
    """Each as (frame, person, box), scaled to the drawn picture. An absent person is far outside it."""
    with tarfile.open(DATA / "truth-only" / "sportsmot-train.tar.xz") as archive:
        files = {
            m.name: np.loadtxt(archive.extractfile(m), delimiter=",") for m in archive if m.name.endswith("gt.txt")
        }
    fitting = [(name, rows) for name, rows in sorted(files.items()) if len(np.unique(rows[:, 1])) == people]
    for name, rows in fitting[:: max(1, len(fitting) // SEQUENCES)][:SEQUENCES]:
        boxes = np.tile([-500.0, -500, 10, 10], (int(rows[:, 0].max()), people, 1))
        boxes[rows[:, 0].astype(int) - 1, np.unique(rows[:, 1], return_inverse=True)[1]] = rows[:, 2:6] * SIZE[0] / 1280
        yield name.split("/")[1], boxes[:FRAMES]


def measure(folder, boxes, alike):
    random, teams = np.random.default_rng(0), list(KITS)
    people = [(teams[n % 2], 1 if alike else 1 + n // 2) for n in range(boxes.shape[1])]
    made = SyntheticMatch.film(folder, people, ((470, frame) for frame in boxes), random, jitter=JITTER)
    found = np.loadtxt(made.detections, delimiter=",")
    found = found[(np.random.default_rng(1).random(len(found)) > MISSES) & (found[:, 4:6] > 2).all(axis=1)]
    np.savetxt(folder / "dense.txt", found, "%g", ",")
    np.savetxt(folder / "sparse.txt", found[found[:, 0] % 5 == 1], "%g", ",")

    truth = Truth.read(made.truth, len(boxes))
    match = preprocess([made.video], folder / "match", detections=folder / "sparse.txt")
    tally = Annotator(match, truth).tally[:, :-1]
    joint, iterative = (evaluate(match, truth, Settings(association=a), Trial([1, 3])) for a in ("joint", "iterative"))
    peers = [peer_tracks(tracker, made.video, folder / "dense.txt", truth, folder) for tracker in TRACKERS.values()]
    return [
        100 * tally.max(axis=1).sum() / tally.sum(),
        joint.ceiling,
        *(point.named_idf1 for result in (joint, iterative) for point in result.curve),
        100 * max(figures(output, truth.rostered)["idf1"] for output in peers),
    ]


def main():
    budgets = [f"{method}, {labels}" for method in ("Joint", "Iterative") for labels in (1, 3)]
    print_header("Sport", "Team-mates", "Purity", "Ceiling", *budgets, "Best peer")
    for sport, people in SPORTS.items():
        for looks in ("differ", "identical"):
            runs = [measure(WORK / "crowds" / f"{n}-{looks}", b, looks == "identical") for n, b in sequences(people)]
            print_row(sport, looks, *np.mean(runs, axis=0).tolist())


if __name__ == "__main__":
    main()
