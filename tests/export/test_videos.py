import json
import shutil

import av
import cv2
import numpy as np
import pytest
from matplotlib import font_manager

from teamsheet import SEVERAL, Loop, Roster
from teamsheet.export.lettering import draw_tag
from teamsheet.match import Label
from teamsheet.preprocess import preprocess
from teamsheet.video import Footage, to_picture
from teamsheet.video.playback import Playback
from teamsheet.video.video_file import VideoFile
from teamsheet.workflows.exporting import ExportOptions, Selection, export
from teamsheet.workflows.splitting import draw_parts
from tests.support import numbered


def numbered_match(folder, seconds):
    """Numbered frames, with a tone during the last second but one."""
    with (
        av.open(str(numbered.write(folder / "mute.mp4", frames=25 * seconds))) as mute,
        av.open(str(folder / "a.mp4"), "w") as both,
    ):
        video, sound = (
            both.add_stream_from_template(mute.streams.video[0]),
            both.add_stream("aac", 44100, layout="mono"),
        )
        for packet in (packet for packet in mute.demux() if packet.size):
            packet.stream = video
            both.mux(packet)
        time = np.arange(seconds * 44100) / 44100
        frame = av.AudioFrame.from_ndarray(
            (0.5 * np.sin(3000 * time) * (time // 1 == seconds - 2))[None].astype("f4"), "fltp", "mono"
        )
        frame.rate, frame.pts = 44100, 0
        both.mux([*sound.encode(frame), *sound.encode(None)])
    numbered.write_boxes(folder / "boxes.txt", 25 * seconds)
    made = preprocess([folder / "a.mp4"], folder / "match", detections=folder / "boxes.txt")
    loop = Loop(made, made.adopt_roster(Roster.placeholders(1)))
    loop.label(1, "p01")
    made.write_labels(loop.labels)
    return made


@pytest.fixture(scope="module")
def match(tmp_path_factory):
    return numbered_match(tmp_path_factory.mktemp("numbered"), seconds=4)


def tone(path):
    """When it starts and ends."""
    with av.open(str(path)) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        samples = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    return np.flatnonzero(np.abs(samples) > 0.2)[[0, -1]] / 48000


def pictures(path):
    footage = Footage.open([path])
    return [to_picture(frame) for frame, _ in footage.frames(1, len(footage))]


def has_tag(picture, text):
    """In light letters or in dark ones."""
    tag = draw_tag(text, (0, 0, 0), 14)[..., 0].copy()
    return np.abs(cv2.matchTemplate(picture.min(axis=2), tag, cv2.TM_CCOEFF_NORMED)).max() > 0.8


def test_somebody_without_a_name_is_in_the_video_too(match, tmp_path):
    unnamed = match.open(shutil.copytree(match.folder, tmp_path / "unnamed"))
    unnamed.write_labels([Label(1, SEVERAL, 1)])
    path = export(unnamed, "video", tmp_path / "a.mp4", ExportOptions(Selection(ranges=[(0, 0.2)])))[1]
    assert has_tag(pictures(path)[0][45:70], "?")


def test_the_video_has_the_chosen_frames_a_name_and_the_sound_in_step(match, tmp_path):
    path = export(match, "video", tmp_path / "named.mp4", ExportOptions(Selection(ranges=[(0, 0.4), (1.6, 3.6)])))[1]
    shown = pictures(path)
    assert [numbered.read_number(picture) for picture in shown] == [*range(1, 11), *range(41, 91)]
    assert has_tag(shown[0][45:70], "Player 1")
    assert tone(path) == pytest.approx([0.8, 1.8], abs=0.03)


def test_a_late_range_and_a_split_go_straight_to_their_frames(tmp_path, monkeypatch):
    match, packets, read = numbered_match(tmp_path, seconds=16), VideoFile.packets, []
    monkeypatch.delattr(VideoFile, "open")  # which reads a whole file
    monkeypatch.setattr(VideoFile, "packets", lambda *a, **k: (read.append(p[0]) or p for p in packets(*a, **k)))
    path = export(match, "video", tmp_path / "named.mp4", ExportOptions(Selection(ranges=[(13.6, 15.6)])))[1]
    assert tone(path) == pytest.approx([0.4, 1.4], abs=0.03)
    assert min(set(read) - {-1}) > 10 * 25

    parts = match.splitter.parts(1)
    drawn = draw_parts(Playback.of_copy(match), match.with_parts(parts), parts)
    assert [cv2.imread(str(file)).std() > 10 for file in drawn] == [True] * 4


def test_without_its_source_a_moved_match_still_gives_a_video(match, tmp_path, caplog):
    moved = match.open(shutil.copytree(match.folder, tmp_path / "else" / "where"))
    assert len(pictures(export(moved, "video", tmp_path / "named.mp4")[1])) == 100
    assert "working copy" in caplog.text


def test_a_reel_keeps_its_player_lit_and_the_rest_dim(match, tmp_path):
    (path,) = export(match, "reel", tmp_path / "reels")[1].iterdir()
    shown = pictures(path)
    assert (path.name, len(shown)) == ("p01-Player-1.mp4", 100)
    for picture in shown[::20]:
        assert numbered.find_box(picture)[2:].min() > 100
        assert picture[300:420, :20].max() < 70


def test_the_label_studio_task_s_boxes_lie_on_its_clip(match, tmp_path):
    (task,) = json.loads(
        export(match, "label-studio", tmp_path / "task.json", ExportOptions(Selection(ranges=[(1, 3)])))[1].read_text()
    )
    clip, (region,) = pictures(tmp_path / "task.clip.mp4"), task["annotations"][0]["result"]
    assert [box["enabled"] for box in region["value"]["sequence"]] == [True] * 49 + [False]
    for box in region["value"]["sequence"]:
        shown = np.array([box[key] for key in ("x", "y", "width", "height")]) * (3.2, 1.92, 3.2, 1.92)
        assert shown == pytest.approx(numbered.find_box(clip[box["frame"] - 1]), abs=2.5)


def test_letters_that_the_first_font_lacks_come_from_another():
    usable = {font.fname for font in font_manager.fontManager.ttflist} & set(font_manager.findSystemFonts())
    if not any(font_manager.get_font(path).get_char_index(ord("山")) for path in usable):
        pytest.skip("no font with Japanese letters is installed")
    assert not np.array_equal(draw_tag("山田", (0, 0, 0), 30), draw_tag("田山", (0, 0, 0), 30))
