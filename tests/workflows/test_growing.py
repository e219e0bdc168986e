"""Labelling a match while it is preprocessed."""

from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect

from teamsheet import Match, Settings, TeamsheetError
from teamsheet.base.progress import silently
from teamsheet.evaluation.annotator import Annotator
from teamsheet.preprocess import plan, preprocess
from teamsheet.preprocess.executors.local import LocalExecutor
from teamsheet.preprocess.pipeline import preprocessing, release
from teamsheet.workflows import growing
from teamsheet.workflows.preparing import Job
from teamsheet.workflows.rosters import GivenRoster
from teamsheet.workflows.serving import ServerTarget
from tests.support.browser import Screen, chromium
from tests.support.commands import Api, exported, in_folder, status

QUICK = Settings(read_numbers=False, appearance="colours")
IN_EIGHT_CHUNKS = QUICK.changed(None, {"ranges": [(start, start + 2.5) for start in range(0, 24, 3)]})


@contextmanager
def editions_of(synthetic, folder):
    with preprocessing([synthetic.video], folder, QUICK, synthetic.detections, None) as work:
        yield (release(folder, edition) for edition in work.editions(LocalExecutor(), silently, early=True))


def test_a_match_that_grew_keeps_its_tracklets_and_splits_and_ends_with_the_same_boxes(
    synthetic, tmp_path, monkeypatch
):
    monkeypatch.setattr(plan, "CHUNK_SECONDS", 1.5)
    with editions_of(synthetic, tmp_path / "grown") as editions:
        first = Match.open(next(editions).folder)
        assert 0 < first.coverage.share < 0.2
        assert np.ptp(first.tracklets.first) > first.manifest.frames / 3
        mixed, *others = first.tracklets.ids[np.argsort(-first.tracklets.lengths)].tolist()
        earlier, later = first.splitter.parts(mixed)
        boxes = {tracklet: first.splitter.boxes(tracklet) for tracklet in (earlier, later, *others)}
        assert next(editions).coverage.share > first.coverage.share
    with editions_of(synthetic, tmp_path / "grown") as editions:  # as after a kill
        *_, grown = editions

    assert grown.manifest.complete
    for tracklet, then in boxes.items():
        assert grown.splitter.boxes(tracklet)[: len(then) - 1] == pytest.approx(then[:-1])
    assert np.array_equal(grown.splitter.boxes(earlier), boxes[earlier])
    waited = preprocess([synthetic.video], tmp_path / "waited", QUICK, synthetic.detections)
    assert set(grown.tracklets.ids) > set(waited.tracklets.ids)  # a tracklet also ends where an edition did
    assert len(grown.tracklets.boxes) == pytest.approx(len(waited.tracklets.boxes), rel=0.005)
    assert grown.working_copy.read_bytes() == waited.working_copy.read_bytes()
    assert all((grown.folder / "media" / f"{tracklet}.jpg").exists() for tracklet in grown.tracklets.ids)


@contextmanager
def running(synthetic, roster, folder):
    job = Job([synthetic.video], folder, lambda _: IN_EIGHT_CHUNKS, synthetic.detections)
    with (
        ServerTarget.choose(0) as target,
        growing.run(job, None, [GivenRoster(roster)], target, silently, print) as run,
    ):
        yield run


def test_labelling_starts_early_and_goes_on_in_the_same_project(synthetic, roster, truth, tmp_path):
    folder = tmp_path / "final"

    def label(count):
        for _ in range(count):
            screen.wait_for_clip()
            screen.choose(Annotator(Match.open(folder), truth).answer(screen.tracklet))
            screen.submit()

    with chromium() as browser, running(synthetic, roster, folder) as run:
        login, served = run.serving.login, status(folder)["label_studio"]
        screen = Screen(browser, served["link"], login.email, login.password, roster)
        screen.label_all_tasks()
        expect(screen.page.locator(".ts-line")).to_contain_text("25% of the match is preprocessed")
        label(3)
        early_rows, (warning,) = exported(folder)
        assert "this is 25% of the match. Missing: 0:00-0:02, 0:06-0:08" in warning
        assert status(folder)["preprocessed"] == pytest.approx(0.25, abs=0.01)
        early_labels, on_screen = in_folder(run.match), screen.tracklet

        run.grow()
        assert (run.failure, run.match.manifest.complete, screen.tracklet) == (None, True, on_screen)
        label(3)
        assert "preprocessed" not in screen.headline
        api = Api(served["url"], login.token, served["project"])
        assert sorted(task["data"]["tracklet"] for task in api.tasks()) == sorted(run.match.tracklets.ids)
        assert api.answers() == in_folder(run.match)
        assert set(early_labels) < set(api.answers())
        assert screen.errors == []
    rows, warnings = exported(folder)
    assert (warnings, len(rows) > 3 * len(early_rows)) == ([], True)
    assert not (folder / "chunks").exists()


@pytest.mark.slow
def test_if_preprocessing_fails_later_the_labels_stay_and_it_resumes(synthetic, roster, tmp_path, monkeypatch, caplog):
    def disk_full(*_):
        raise OSError(28, "No space left on device")

    folder = tmp_path / "final"
    with running(synthetic, roster, folder) as run, monkeypatch.context() as patch:
        patch.setattr(growing, "release", disk_full)
        run.grow()
        assert "you can go on labelling" in caplog.text
        served = status(folder)["label_studio"]
        api = Api(served["url"], run.serving.login.token, served["project"])
        api.answer(api.next_task()["id"], "other")
    finished = preprocess([synthetic.video], folder, IN_EIGHT_CHUNKS, synthetic.detections)
    assert (finished.manifest.complete, len(finished.read_labels())) == (True, 1)


def test_a_failure_before_the_first_question_is_the_command_s_error(synthetic, roster, tmp_path):
    job = Job([synthetic.video], tmp_path / "final", lambda _: QUICK.changed(None, {"detector": str(tmp_path)}))
    with (
        pytest.raises(TeamsheetError, match="could not be loaded"),
        ServerTarget.choose(0) as target,
        growing.run(job, None, [GivenRoster(roster)], target, silently, print),
    ):
        pass
