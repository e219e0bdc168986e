import random
import re
import resource
import subprocess
import time

import pytest

from teamsheet import Match, Settings, TeamsheetError
from teamsheet.evaluation.annotator import Annotator
from teamsheet.match import Label
from teamsheet.match.storage.locking import locked
from teamsheet.preprocess import preprocess
from tests.preprocess.test_pipeline import contents
from tests.support.commands import COMMAND, teamsheet


def arguments(synthetic, folder):
    return ["preprocess", synthetic.video, "--detections", synthetic.detections, "--match", folder]


def test_killed_at_any_moment_it_resumes_and_gives_the_same_result(synthetic, original, tmp_path):
    moments = random.Random(0)
    for attempt in range(6):
        process = subprocess.Popen([*COMMAND, *arguments(synthetic, tmp_path)])
        time.sleep(moments.uniform(0.5, 1.5) * (1 + attempt))
        process.kill()
        if process.wait() == 0:
            break
    teamsheet(*arguments(synthetic, tmp_path))
    assert contents(Match.open(tmp_path)) == contents(original)


@pytest.mark.parametrize("room", [200_000, 2_000_000], ids=["in a chunk", "in the join"])
def test_out_of_room_it_says_so_and_the_next_run_gives_the_same_result(synthetic, original, tmp_path, room):
    done = subprocess.run(
        [*COMMAND, *arguments(synthetic, tmp_path)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert re.fullmatch(r"Error: (.*: )?File too large\.", done.stderr.splitlines()[-1])
    teamsheet(*arguments(synthetic, tmp_path))
    assert contents(Match.open(tmp_path)) == contents(original)


def test_a_second_command_on_a_folder_is_refused(synthetic, match):
    with locked(match.folder):
        for command in (arguments(synthetic, match.folder), ["serve", match.folder, "--players", 3, "--port", 0]):
            assert "Another teamsheet command" in teamsheet(*command, check=False).stderr


def test_other_settings_keep_the_labels_by_time_and_box(synthetic, labelled, truth, caplog):
    before = labelled.read_labels()
    stray = Label(before[0].tracklet, "other", time=1, anchors=((5, 1, 1, 9, 9),))
    labelled.write_labels([*before, stray])
    match = preprocess([synthetic.video], labelled.folder, Settings(cut_iou=0.2), synthetic.detections)

    annotator, after = Annotator(match, truth), match.read_labels()
    assert {(label.answer, label.time) for label in after} == {(label.answer, label.time) for label in before}
    assert all(annotator.true_answer(label.tracklet) == label.answer for label in after)
    assert match.read_work().set_aside == [stray]
    assert "now spans tracklets" in caplog.text
    assert "The label other at 0:00 fits no tracklet" in caplog.text
    with pytest.raises(TeamsheetError, match="no tracklet"):
        match.boxes(before[0].tracklet)


def test_a_forgotten_option_or_a_mistyped_detector_costs_no_finished_work(short, tmp_path):
    teamsheet(*arguments(short, tmp_path), "--range", "0-1")
    made = Match.open(tmp_path).manifest
    teamsheet("preprocess", short.video, "--match", tmp_path)
    typo = teamsheet("preprocess", short.video, "--match", tmp_path, "--detector", short.video.parent, check=False)
    assert "could not be loaded" in typo.stderr
    assert Match.open(tmp_path).manifest == made
