import shutil

import numpy as np

from teamsheet import Match
from tests.support.commands import teamsheet


def test_bad_videos_do_not_stop_the_rest_and_a_second_run_keeps_what_is_done(short, tmp_path):
    (tmp_path / "broken.mp4").write_text("not a video")
    rows = [f"first,{short.video},0-1", "broken,broken.mp4,", "missing,missing.mp4,", f"last,{short.video},"]
    listed = "match,video,range,detections\n" + "".join(f"{row},{short.detections}\n" for row in rows)
    (tmp_path / "season.csv").write_text(listed)

    made = []
    for _ in range(2):
        done = teamsheet("season", tmp_path / "season.csv", "--out", tmp_path / "out", check=False)
        assert done.returncode == 1
        assert done.stderr.splitlines()[-1] == "Error: 2 of 4 matches failed: broken.match, missing.match."
        assert "broken.mp4 is not a video" in done.stdout
        made.append([Match.open(folder).manifest for folder in sorted((tmp_path / "out").iterdir())])
    assert made[0] == made[1]
    assert [manifest.settings.ranges for manifest in made[0]] == [((0, 1),), ()]


def test_each_half_keeps_its_own_range_and_a_video_left_out_is_named(short, tmp_path):
    second = shutil.copy(short.video, tmp_path / "second.mp4")
    rows = [f"final,{video},0.4-1.6,{short.detections}\n" for video in (short.video, second)]
    (tmp_path / "season.csv").write_text("match,video,range,detections\n" + "".join(rows))
    teamsheet("season", tmp_path / "season.csv", "--out", tmp_path)
    kept = ~np.isnan(Match.open(tmp_path / "final.match").timeline.copy_times)
    assert np.flatnonzero(kept).tolist() == [*range(10, 40), *range(60, 90)]

    options = ["--match", tmp_path / "start", "--detections", short.detections, "--range", "0-1"]
    assert f"No --range touches {second}" in teamsheet("preprocess", short.video, second, *options).stderr
