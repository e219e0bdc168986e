"""The peers' side, run in their own environment because they need opencv-python. It imports nothing of ours.

peer_programs.py track NAME VIDEO DETECTIONS OUT      a tracker of the `trackers` package
peer_programs.py score TRUTH OUTPUT                   TrackEval's figures, as JSON
"""

import json
import sys

import cv2
import numpy as np


def track(name, video, detections, out):
    import supervision
    import trackers

    capture, boxes, rows = cv2.VideoCapture(video), np.loadtxt(detections, delimiter=","), []
    # DETR scores even doubtful boxes highly, so the peers get the same bar for a sure one as teamsheet.
    tracker = getattr(trackers, name)(frame_rate=capture.get(cv2.CAP_PROP_FPS), high_conf_det_threshold=0.85)
    for frame in range(1, int(boxes[:, 0].max()) + 1):
        here = boxes[boxes[:, 0] == frame]
        found = supervision.Detections(np.c_[here[:, 2:4], here[:, 2:4] + here[:, 4:6]], confidence=here[:, 6])
        tracked = tracker.update(found, capture.read()[1]) if name == "BoTSORTTracker" else tracker.update(found)
        for (left, top, right, bottom), number in zip(tracked.xyxy, tracked.tracker_id, strict=True):
            if number >= 0:
                rows.append([frame, number, left, top, right - left, bottom - top])
    np.savetxt(out, rows, "%g", ",")


def score(truth, output):
    from trackeval import metrics
    from trackeval.datasets._base_dataset import _BaseDataset

    tables = {"gt": np.loadtxt(truth, delimiter=",", ndmin=2), "tracker": np.loadtxt(output, delimiter=",", ndmin=2)}
    frames = range(1, 1 + int(max(table[:, 0].max() for table in tables.values())))
    data, boxes = {"num_timesteps": len(frames)}, []
    for side, table in tables.items():
        people, ids = np.unique(table[:, 1], return_inverse=True)
        data[f"{side}_ids"] = [ids[table[:, 0] == frame] for frame in frames]
        data[f"num_{side}_ids"], data[f"num_{side}_dets"] = len(people), len(table)
        boxes.append([table[table[:, 0] == frame, 2:6] for frame in frames])
    data["similarity_scores"] = [_BaseDataset._calculate_box_ious(*pair) for pair in zip(*boxes, strict=True)]
    quiet = {"PRINT_CONFIG": False}
    clear = metrics.CLEAR(quiet).eval_sequence(data)
    figures = {
        "idf1": metrics.Identity(quiet).eval_sequence(data)["IDF1"],
        "hota": metrics.HOTA().eval_sequence(data)["HOTA"].mean(),
        "mota": clear["MOTA"],
        "id_switches": clear["IDSW"],
    }
    print(json.dumps({name: float(value) for name, value in figures.items()}))


if __name__ == "__main__":
    {"track": track, "score": score}[sys.argv[1]](*sys.argv[2:])
