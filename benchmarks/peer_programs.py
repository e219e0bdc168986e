"""The peers' side, run in their own environment because they need opencv-python. It imports nothing of ours.

peer_programs.py track NAME VIDEO DETECTIONS OUT      a tracker of the `trackers` package; prints its seconds
peer_programs.py score TRUTH OUTPUT                   TrackEval's figures, as JSON
The others read our exports back, for the slow tests.
"""

import json
import sys
import time
from pathlib import Path

import cv2
import numpy as np


def track(name, video, detections, out):
    import supervision
    import trackers

    capture, boxes, rows = cv2.VideoCapture(video), np.loadtxt(detections, delimiter=","), []
    # DETR scores even doubtful boxes highly, so the peers get the same bar for a sure one as teamsheet.
    tracker = getattr(trackers, name)(frame_rate=capture.get(cv2.CAP_PROP_FPS), high_conf_det_threshold=0.85)
    started = time.perf_counter()
    for frame in range(1, int(boxes[:, 0].max()) + 1):
        here = boxes[boxes[:, 0] == frame]
        found = supervision.Detections(np.c_[here[:, 2:4], here[:, 2:4] + here[:, 4:6]], confidence=here[:, 6])
        tracked = tracker.update(found, capture.read()[1]) if name == "BoTSORTTracker" else tracker.update(found)
        for (left, top, right, bottom), number in zip(tracked.xyxy, tracked.tracker_id, strict=True):
            if number >= 0:
                rows.append([frame, number, left, top, right - left, bottom - top])
    print(time.perf_counter() - started)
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


def read_sportscode(path):
    from kloppy import sportscode

    codes = sportscode.load(path).codes
    print(json.dumps([[c.code, c.timestamp.total_seconds(), c.end_timestamp.total_seconds(), c.labels] for c in codes]))


def read_epts(metadata, path, frame):
    """kloppy's view of the file, and one frame's places in metres from the centre."""
    from kloppy import metrica
    from kloppy.domain import Dimension, MetricPitchDimensions

    data = metrica.load_tracking_epts(metadata, path)
    length, width = data.metadata.pitch_dimensions.pitch_length, data.metadata.pitch_dimensions.pitch_width
    size = {"pitch_length": length, "pitch_width": width, "standardized": False}
    metres = MetricPitchDimensions(Dimension(-length / 2, length / 2), Dimension(-width / 2, width / 2), **size)
    one = next(each for each in data.transform(to_pitch_dimensions=metres) if each.frame_id == int(frame))
    places = {p.player_id: [own.coordinates.x, own.coordinates.y, own.speed] for p, own in one.players_data.items()}
    places["ball"] = [one.ball_coordinates.x, one.ball_coordinates.y, None]
    about = {"frames": len(data.to_df()), "teams": [team.name for team in data.metadata.teams]}
    print(json.dumps(about | {"seconds": one.timestamp.total_seconds(), "places": places}))


def read_cvat(path):
    import datumaro

    boxes = [(item, box) for item in datumaro.Dataset.import_from(path, "cvat") for box in item.annotations]
    print(
        json.dumps([[item.attributes["frame"], *box.get_bbox(), box.attributes] for item, box in boxes], default=float)
    )


def read_data_set(path, format):
    """Datumaro's count of the pictures that it can decode, their sizes, and the boxes of each subset's first."""
    import datumaro

    items = sorted(datumaro.Dataset.import_from(path, format), key=lambda item: (item.subset, item.media.path))
    boxes = {}
    for item in items:
        boxes.setdefault(item.subset, [list(each.get_bbox()) for each in item.annotations if hasattr(each, "get_bbox")])
    sizes = {item.media.data.shape[:2] for item in items}
    print(json.dumps({"pictures": len(items), "sizes": sorted(sizes), "boxes": boxes}, default=float))


def run_recipe(recipe, parquet):
    """The docs' recipe for supervision, on a table that teamsheet wrote."""
    import pyarrow.parquet

    names = {"table": pyarrow.parquet.read_table(parquet)}
    exec(recipe, names)
    print(json.dumps([names["detections"].xyxy.tolist(), names["detections"].tracker_id.tolist()]))


def score_folder(truth, output, benchmark="MOT15"):
    """As a user would: TrackEval's own reader, on a sequence folder with seqinfo.ini and gt/gt.txt."""
    import trackeval

    sequence, tracker = Path(truth), Path(output)
    layout = {"GT_FOLDER": sequence.parent, "SEQ_INFO": {sequence.name: None}, "SKIP_SPLIT_FOL": True}
    layout |= {"TRACKERS_FOLDER": tracker.parent, "TRACKERS_TO_EVAL": [tracker.name], "TRACKER_SUB_FOLDER": ""}
    data = trackeval.datasets.MotChallenge2DBox(layout | {"BENCHMARK": benchmark, "PRINT_CONFIG": False})
    prepared = data.get_preprocessed_seq_data(data.get_raw_seq_data(tracker.name, sequence.name), "pedestrian")
    print(trackeval.metrics.Identity({"PRINT_CONFIG": False}).eval_sequence(prepared)["IDF1"])


if __name__ == "__main__":
    programs = (track, score, score_folder, read_sportscode, read_epts, read_cvat, read_data_set, run_recipe)
    {each.__name__: each for each in programs}[sys.argv[1]](*sys.argv[2:])
