"""Each mistake gives one clear message and a non-zero exit, with no traceback."""

import os
import socket

import av
import numpy as np
import pytest

from teamsheet.video import Encoder
from tests.support.commands import free_port, teamsheet


def refused(*arguments, env=None):
    done = teamsheet(*arguments, env=env, check=False)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    (message,) = [line for line in done.stderr.splitlines() if line.startswith("Error: ")]
    return message


def test_a_missing_video(tmp_path):
    assert "no such video" in refused("run", tmp_path / "a.mp4", "--players", 5, "--match", tmp_path / "m", "--port", 0)
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize("name", ["notes.txt", "broken.mp4", "whistle.wav", "list.m3u8"])
def test_a_file_that_is_no_video(tmp_path, short, name):
    path = tmp_path / name
    path.write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{short.video}\n#EXT-X-ENDLIST\n" * 50)
    if name.endswith(".wav"):
        with av.open(str(path), "w") as sound:
            frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), "s16", "mono")
            frame.rate = 8000
            sound.mux(sound.add_stream("pcm_s16le", 8000, layout="mono").encode(frame))
    assert f"{path} is not a video" in refused("preprocess", path, "--match", tmp_path / "m")


def test_a_video_with_nobody_in_it(tmp_path):
    with Encoder(tmp_path / "empty.mp4", (640, 360), 25) as video:
        for index in range(10):
            video.write(np.full((360, 640, 3), (60, 140, 60), np.uint8), index / 25)
    assert "Nobody was found" in refused("preprocess", tmp_path / "empty.mp4", "--match", tmp_path / "m")


def test_a_bad_roster_is_refused_before_any_work(short, tmp_path):
    (tmp_path / "roster.csv").write_text("id,name\n1,Ada\n1,Bea\n")
    assert "line 3" in refused("run", short.video, "--roster", tmp_path / "roster.csv", "--match", tmp_path / "m")
    assert not (tmp_path / "m").exists()


def test_a_busy_port(match):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is busy" in refused("serve", match.folder, "--players", 5, "--port", port)


def test_an_unreachable_server(match):
    env = {"LABEL_STUDIO_URL": f"http://127.0.0.1:{free_port()}", "LABEL_STUDIO_API_KEY": "a" * 40}
    assert "cannot be reached" in refused("serve", match.folder, "--players", 5, env=env)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["status", "nowhere"], "not a match folder"),
        (["export", "{}", "--format", "pdf"], "Choose from: csv"),
        (["sync", "{}"], "no Label Studio project yet"),
        (["preprocess", "a.mp4", "--set", "speed=9"], "no setting 'speed'"),
        (["preprocess", "a.mp4", "--set", "min_score=high"], "min_score=high"),
        (["preprocess", "a.mp4", "--preset", "fast"], "no preset 'fast'"),
    ],
)
def test_other_mistakes(match, arguments, cause):
    assert cause in refused(*(argument.format(match.folder) for argument in arguments))


def test_a_label_studio_that_cannot_start_is_found_before_the_long_work(short, tmp_path):
    (tmp_path / "django.py").write_text("raise ImportError('this Django is broken')")
    command = ["run", short.video, "--players", 3, "--match", tmp_path / "m", "--port", 0]
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])}
    assert "this Django is broken" in refused(*command, env=env)
    assert not (tmp_path / "m" / "tracklets.npz").exists()
