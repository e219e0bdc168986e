"""Preprocessing on a real Dask scheduler with two worker processes."""

import os
import subprocess

import pytest

from teamsheet import Match, Settings
from teamsheet.preprocess import preprocess
from tests.preprocess.test_pipeline import contents
from tests.support.cluster import cluster
from tests.support.commands import COMMAND, free_port, teamsheet, wait_until


@pytest.fixture(scope="module")
def address():
    with cluster(2) as (address, _):
        yield address


def test_with_a_worker_killed_midway_the_result_equals_the_local_one(synthetic, original, tmp_path):
    video, boxes = (os.path.relpath(path, tmp_path) for path in (synthetic.video, synthetic.detections))
    with cluster(2) as (address, workers):
        arguments = ["preprocess", video, "--detections", boxes, "--match", "m", "--scheduler", address]
        with subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path) as command:
            wait_until(lambda: len(list(tmp_path.glob("m/chunks/*/.partial-*/.partial-*.mp4"))) == 2)
            workers[0].kill()
        assert command.returncode == 0
    assert contents(Match.open(tmp_path / "m")) == contents(original)


def test_a_scheduler_that_dies_gives_one_message(synthetic, tmp_path):
    with cluster(1) as (address, _):
        arguments = ["preprocess", synthetic.video, "--detections", synthetic.detections, "--scheduler", address]
        command = subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, stderr=subprocess.PIPE, text=True)
        wait_until(lambda: list(tmp_path.glob("*/chunks/*/.partial-*")))
    said = command.communicate(timeout=60)[1]
    assert said.splitlines()[-1].endswith("went away. The same command resumes.")
    assert "Traceback" not in said


@pytest.mark.slow
def test_the_workers_ask_the_teacher_and_run_the_student_as_this_machine_does(address, short, tmp_path):
    options = {"teach": "always", "teaching_steps": 60, "min_score": 0.6, "ranges": ((0, 0.4),)}
    local = preprocess([short.video], tmp_path / "local", Settings(**options))
    sets = [f"--set={key}={value}" for key, value in options.items() if key != "ranges"]
    teamsheet("preprocess", short.video, *sets, "--range=0-0.4", "--match", tmp_path / "m", "--scheduler", address)
    assert contents(Match.open(tmp_path / "m")) == contents(local)
    weights = [(tmp_path / name / "detector" / "weights.safetensors").read_bytes() for name in ("m", "local")]
    assert weights[0] == weights[1]


def test_storage_that_is_not_shared_is_named(address, short, tmp_path):
    (tmp_path / "only-here.mp4").write_bytes(short.video.read_bytes())
    arguments = ["preprocess", "/proc/self/cwd/only-here.mp4", "--detections", short.detections, "--scheduler", address]
    done = subprocess.run([*COMMAND, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("Error: A Dask worker cannot see ")


def test_an_address_with_no_scheduler_gives_one_message(short, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    done = teamsheet("preprocess", short.video, "--match", tmp_path / "m", "--scheduler", address, check=False)
    assert done.stderr.startswith(f"Error: No Dask scheduler answers at {address}.")
    assert not (tmp_path / "m").exists()
