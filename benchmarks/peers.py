"""ByteTrack, OC-SORT and BoT-SORT on the same detections as teamsheet: python -m benchmarks.peers"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.footage import CLIPS, WORK, print_header, print_row
from teamsheet import Settings
from teamsheet.evaluation.curve import Trial, evaluate
from teamsheet.evaluation.metrics import Comparison
from teamsheet.readers.mot import read_mot

PACKAGES = ("trackers==2.6.1", "trackeval==1.3.0", "kloppy==3.19.1", "datumaro==1.13.12", "pyarrow")
TRACKERS = {"ByteTrack": "ByteTrackTracker", "OC-SORT": "OCSORTTracker", "BoT-SORT": "BoTSORTTracker"}


def run_peer(*arguments):
    environment = WORK / "peers"
    python = environment / "bin" / "python"
    if not (environment / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PACKAGES], check=True, capture_output=True)
        (environment / "ready").touch()
    command = [python, "-P", Path(__file__).with_name("peer_programs.py"), *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def figures(output, truth):
    comparison = Comparison(output, truth)
    mota, switches = comparison.clear()
    return {"idf1": comparison.idf1(), "hota": comparison.hota(), "mota": mota, "id_switches": switches}


def trackeval_figures(output, truth, folder):
    for name, boxes in (("truth.txt", truth), ("output.txt", output)):
        np.savetxt(folder / name, np.column_stack([boxes.frames, boxes.ids, boxes.boxes]), delimiter=",")
    return json.loads(run_peer("score", folder / "truth.txt", folder / "output.txt").splitlines()[-1])


def peer_tracks(tracker, video, detections, truth, folder):
    """A peer's tracks, less those that are mostly on nobody of the roster: a favour that teamsheet does not get."""
    path = folder / f"{tracker}.txt"
    run_peer("track", tracker, video, detections, path)
    output = read_mot(path, 10**6)
    rostered = truth.behind(output.frames, output.boxes) < len(truth.roster)
    return output.take(np.flatnonzero((2 * np.bincount(output.ids, rostered) >= np.bincount(output.ids))[output.ids]))


def main():
    print_header("Clip", "Method", "IDF1", "HOTA", "MOTA", "Switches")
    worst = 0
    for clip in CLIPS:
        truth = clip.truth()
        for title, tracker in TRACKERS.items():
            output = peer_tracks(tracker, clip.video, clip.detections(), truth, clip.work)
            ours, theirs = figures(output, truth.rostered), trackeval_figures(output, truth.rostered, clip.work)
            worst = max(worst, *(abs(ours[name] - theirs[name]) for name in ours))
            print_row(clip.name, title, *(100 * ours[name] for name in ("idf1", "hota", "mota")), ours["id_switches"])
        (point,) = evaluate(clip.match("dense", None, clip.detections()), truth, Settings(), Trial([1], seeds=5)).curve
        print_row(clip.name, "teamsheet, 1 label", point.idf1, point.hota, point.mota, round(point.id_switches))
    print(f"\nLargest difference from TrackEval: {worst:.1e}")


if __name__ == "__main__":
    main()
