"""Named IDF1 against labels per person: python -m benchmarks.naming [default] [ablations] [paper]"""

import sys

from benchmarks.footage import BROADCAST, CLIPS, print_header, print_row
from teamsheet import Settings
from teamsheet.evaluation.annotator import Limits
from teamsheet.evaluation.curve import Trial, evaluate

SEEDS = 5
PREPROCESS_ABLATIONS = {
    "features not adapted": {"adapt": False},
    "boxes not smoothed": {"smooth_boxes": False},
    "SORT, no motion vectors in linking": {"linker": "sort"},
    "links cut only below even odds": {"link_certainty": 0.5},
}
NAMING_ABLATIONS = {
    "default": {},
    "nearest neighbour, no Transformer": {"classifier": "nearest"},
    "iterative association": {"association": "iterative"},
    "nearest neighbour and iterative association": {"classifier": "nearest", "association": "iterative"},
    "asks for the longest": {"questions": "longest"},
    "asks at random": {"questions": "random"},
    "gaps not filled": {"max_gap_seconds": 0},
}


def scores(result, name="named_idf1"):
    return " / ".join(f"{getattr(point, name):.1f}" for point in result.curve)


def default():
    """From the video, with the product's own detections."""
    print_header("Clip", "Ceiling", "0.5 / 1 / 2 / 3 labels", "HOTA at 2", "Estimate's error", "Human annotator at 3")
    for clip, team in [*((clip, None) for clip in CLIPS), (BROADCAST, "green"), (BROADCAST, "white-blue")]:
        match, truth = clip.match(), clip.truth(team)
        result = evaluate(match, truth, Settings(), Trial(seeds=SEEDS))
        human = (
            evaluate(match, truth, Settings(), Trial([3], SEEDS, Limits(slips=0.05, skip_below=0.06)))
            .curve[0]
            .named_idf1
        )
        errors = " / ".join(f"{point.estimate - point.right:+.1f}" for point in result.curve)
        lost = f"{human:.1f} ({human - result.curve[3].named_idf1:+.1f})"
        name = f"{clip.name}, {team} only" if team else clip.name
        print_row(name, result.ceiling, scores(result), result.curve[2].hota, errors, lost)


def ablations():
    print_header("1 / 2 labels", *(clip.name for clip in CLIPS))
    for title, changes in (NAMING_ABLATIONS | PREPROCESS_ABLATIONS).items():
        settings = Settings(**changes)
        variant = "-".join(["sparse", *(changes if title in PREPROCESS_ABLATIONS else ())])
        matches = {clip: clip.match(variant, settings, clip.sparse_detections()) for clip in CLIPS}
        print_row(title, *(scores(evaluate(m, c.truth(), settings, Trial([1, 2], SEEDS))) for c, m in matches.items()))


def paper():
    """One seed, since each retrain takes up to a minute."""
    print_header("Paper preset", "Clip", "Ceiling", "1 / 3 labels", "Usual IDF1")
    for association in ("iterative", "rnmf"):
        settings = Settings().changed("paper", {"association": association})
        for clip in CLIPS:
            result = evaluate(clip.match("paper", settings, clip.detections()), clip.truth(), settings, Trial([1, 3]))
            print_row(association, clip.name, result.ceiling, scores(result), scores(result, "idf1"))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("default", "ablations", "paper"):
        {"default": default, "ablations": ablations, "paper": paper}[part]()
