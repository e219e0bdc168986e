"""The taught detector: python -m benchmarks.student [naming] [motion] [ball] [joined] [masks]"""

import sys

import numpy as np

from benchmarks.footage import BROADCAST, CLIPS, DATA, WORK, join_clips, print_header, print_row
from benchmarks.naming import SEEDS, scores
from teamsheet import Settings
from teamsheet.base.boxes import centres, iou
from teamsheet.detection import load_detector
from teamsheet.detection.detections import SURE_SCORE
from teamsheet.detection.student.from_dataset import train_detector
from teamsheet.detection.student.model_info import ModelInfo
from teamsheet.evaluation.curve import Trial, evaluate
from teamsheet.preprocess import preprocess
from teamsheet.readers.mot import read_mot
from teamsheet.video import Footage, to_picture

ALONE = Settings(teach="always", spot_checks=False, ball=True)
PARTS = [
    "soccer-broadcast/video",
    "soccer-retouched/video",
    "clips/soccer-406p",
    "clips/soccer-60fps",
    "basketball-4k/video",
]


def naming():
    print_header("soccer-broadcast", "Ceiling", "1 / 2 / 3 labels")
    for title, match in {
        "the teacher": BROADCAST.match(),
        "the student alone": BROADCAST.match("student", ALONE),
        "the same, not shown motion": BROADCAST.match("still-student", ALONE.changed(None, {"motion_input": False})),
    }.items():
        result = evaluate(match, BROADCAST.truth(), Settings(), Trial([1, 2, 3], SEEDS))
        print_row(title, result.ceiling, scores(result))


def motion():
    print_header("Linker: 1 / 2 labels", *(clip.name for clip in CLIPS))
    for linker in ("iou", "motion-iou", "vectors"):
        matches = {clip: clip.match(linker, Settings(linker=linker), clip.sparse_detections()) for clip in CLIPS}
        print_row(
            linker, *(scores(evaluate(m, c.truth(), Settings(), Trial([1, 2], SEEDS))) for c, m in matches.items())
        )


def ball_scores(match):
    """Recall and precision, where the centre must be within 10 pixels or one ball width."""
    true = read_mot(DATA / BROADCAST.name / "ball.txt", match.manifest.frames)
    _, ours, theirs = np.intersect1d(match.ball.frames, true.frames, return_indices=True)
    miss = np.linalg.norm(centres(match.ball.boxes[ours]) - centres(true.boxes[theirs]), axis=1)
    hits = (miss <= np.maximum(10, true.boxes[theirs, 2])).sum()
    return 100 * hits / len(true.frames), 100 * hits / len(match.ball.frames)


def ball():
    print_header("Ball recall", "Ball precision")
    print_row(*ball_scores(BROADCAST.match("student", ALONE)))


def joined():
    """The tracklets' boxes against the teacher's, on frames that it did not teach. One side's sure boxes count."""
    video, starts = join_clips("five-clips", PARTS, (1280, 720))
    match = preprocess([video], WORK / "joined", Settings(teach="always", spectators=True))
    footage, teacher = Footage.open([video]), load_detector(Settings().detector, (1280, 720))
    _, frames, at = match.tracklets.unroll(np.arange(len(match.tracklets)))
    untaught = np.setdiff1d(
        frames[match.tracklets.detected[at]], ModelInfo.read(match.folder / "detector").taught_frames
    )
    print_header("Part", "Recall", "Precision")
    for part, first, stop in zip(PARTS, starts, starts[1:], strict=False):
        own = untaught[(untaught >= first) & (untaught < stop)]
        found, true = [], []
        for frame in own[:: max(1, len(own) // 15)].tolist():
            theirs = teacher(to_picture(next(footage.frames(frame, frame))[0]), frame)
            overlap = iou(match.tracklets.boxes[at[frames == frame], None], theirs.boxes) >= 0.5
            true += overlap.any(axis=0)[theirs.scores > SURE_SCORE].tolist()
            found += overlap.any(axis=1).tolist()
        print_row(part, 100 * np.mean(true), 100 * np.mean(found))
    manifest = match.manifest
    print(f"\nThe teacher ran on {manifest.teacher_frames} frames, teaching included, of {manifest.detection_frames}.")


def masks():
    result = train_detector(DATA / "polygons" / "data.yaml", WORK / "polygons")
    print_header("Class", "Objects", "Precision", "Recall", "Box mAP 50-95", "Mask mAP 50-95")
    for row in result.classes:
        print_row(*vars(row).values())
    print(f"\nPerson recall {result.person_recall}, mean mask IoU {result.person_mask_iou}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (naming, motion, ball, joined, masks)}
    for name in sys.argv[1:] or parts:
        parts[name]()
