import shutil

import cv2
import numpy as np
import pytest

from teamsheet import Loop, Match, Settings, TeamsheetError
from teamsheet.evaluation.synthetic import SyntheticMatch
from teamsheet.preprocess import RunOptions, preprocess, stitching
from teamsheet.video import Footage


def contents(match):
    arrays = [*vars(match.tracklets.load(match.folder / "tracklets.npz")).values(), match.features]
    return [array.tobytes() for array in arrays], {p.name: p.read_bytes() for p in (match.folder / "media").iterdir()}


def test_tracklets_are_pure_and_cover_the_players(annotator, truth):
    players = annotator.tally[:, :-1]
    assert players.max(axis=1).sum() / players.sum() > 0.99
    assert players.sum() / len(truth.rostered.ids) > 0.95


def test_tracklets_run_on_across_chunks(original):
    assert (original.tracklets.lengths > 13 * original.manifest.fps).any()


def test_the_camera_s_pan_is_measured(original):
    pans = 940 * 0.5 * np.sin(0.4 * original.timeline.times)
    assert np.abs(original.timeline.camera[:100, 1] - pans[:100]).max() < 0.05 * pans[:100].max()


def test_each_tracklet_has_its_pictures_and_the_copy_has_every_frame(original):
    media = original.folder / "media"
    for tracklet in original.tracklets.ids:
        assert cv2.imread(str(media / f"{tracklet}.jpg")).std() > 10
        assert cv2.imread(str(media / f"{tracklet}-scene.jpg")).std() > 10
    assert Footage.open([media / "video.mp4"]).times == pytest.approx(original.timeline.times)


def test_an_interrupted_run_resumes_and_gives_the_same_result(synthetic, original, tmp_path):
    def interrupt(stage, done, total):
        if list(tmp_path.glob("chunks/*/[0-9]*")) and stage == "Finding players":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        preprocess([synthetic.video], tmp_path, detections=synthetic.detections, options=RunOptions(interrupt))
    with pytest.raises(TeamsheetError, match="unfinished"):
        Match.open(tmp_path)
    steps = []
    resumed = preprocess(
        [synthetic.video],
        tmp_path,
        detections=synthetic.detections,
        options=RunOptions(lambda *step: steps.append(step)),
    )
    assert sum(stage == "Finding players" for stage, *_ in steps) < original.manifest.frames
    assert contents(resumed) == contents(original)


def test_no_tracklet_crosses_a_change_of_shot(short, tmp_path):
    other = SyntheticMatch.generate(tmp_path / "other", seconds=2, team_size=4, seed=1)
    still = [f"{frame},-1,400,200,40,90\n" for frame in range(1, 101)]
    (tmp_path / "boxes.txt").write_text("".join(still))
    match = preprocess([short.video, other.video], tmp_path / "match", detections=tmp_path / "boxes.txt")
    assert np.flatnonzero(np.diff(match.timeline.shots)).tolist() == [49]
    assert not ((match.tracklets.first <= 50) & (match.tracklets.last > 50)).any()


def test_other_settings_give_new_tracklet_numbers(short, tmp_path):
    before = preprocess([short.video], tmp_path, detections=short.detections).tracklets.ids
    after = preprocess([short.video], tmp_path, Settings(linker="sort"), short.detections).tracklets.ids
    assert after.min() > before.max()


def test_a_folder_of_another_video_or_other_files_is_left_alone(short, match, tmp_path):
    with pytest.raises(TeamsheetError, match="another video"):
        preprocess([short.video], match.folder, detections=short.detections)
    with pytest.raises(TeamsheetError, match="other files"):
        preprocess([short.video], tmp_path, detections=short.detections)


def test_a_moved_folder_and_video_still_belong_together(synthetic, match, tmp_path):
    video = shutil.copy(synthetic.video, tmp_path / "renamed.mp4")
    assert preprocess([video], match.folder, detections=synthetic.detections).manifest.id == match.manifest.id


def test_a_single_person_seen_once_can_be_named(short, roster, tmp_path):
    (tmp_path / "boxes.txt").write_text("7,-1,400,200,40,90\n")
    loop = Loop(preprocess([short.video], tmp_path / "match", detections=tmp_path / "boxes.txt"), roster)
    loop.label(*loop.suggest(5), "3")
    assert list(loop.tracks()) == ["3"]
    assert loop.suggest(1) == []
    loop.label(loop.labels[0].tracklet, "mixed")
    assert loop.tracks() == {}


def test_the_paper_preset_keeps_ten_resnet_crops_of_tracklets_of_ten_frames(short, tmp_path):
    match = preprocess([short.video], tmp_path, Settings().changed("paper"), short.detections)
    assert match.tracklets.lengths.min() >= 10
    assert match.features.shape == (10 * len(match.tracklets), 2048)


def test_a_seam_that_fails_leaves_nobody_twice_on_its_frame(synthetic, tmp_path, monkeypatch):
    monkeypatch.setattr(stitching, "_BOUNDARY_IOU", 2)
    (tmp_path / "boxes.txt").write_text("".join(f"{frame},-1,400,200,40,90\n" for frame in range(1, 601)))
    settings = Settings(ranges=((0, 16),))
    tracklets = preprocess([synthetic.video], tmp_path / "match", settings, tmp_path / "boxes.txt").tracklets
    assert len(tracklets) > 1
    assert (tracklets.first[1:] > tracklets.last[:-1]).all()
