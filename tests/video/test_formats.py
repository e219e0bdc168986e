"""Every exported frame, time and box refers to the source as a video player shows it."""

import csv
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from teamsheet import Loop, Roster, Settings, TeamsheetError
from teamsheet.detection import Detections
from teamsheet.preprocess import plan, preprocess, teacher
from teamsheet.video import Footage, footage, to_picture
from teamsheet.workflows.exporting import export
from tests.support import numbered
from tests.support.fields import write_fields

FRAMES = 60
UNEVEN = np.cumsum(np.random.default_rng(0).choice([0.02, 0.04, 0.07], FRAMES)).round(3)
HEVC = {"codec": "libx265", "options": {"x265-params": "log-level=none:keyint=12:min-keyint=12"}}
MPEG2 = {"codec": "mpeg2video", "options": {"bf": "2", "b": "2M"}}
CASES = {
    "plain.mp4": {},
    "матч 決勝 (1).mov": {"rotation": 90, "fps": 30000 / 1001},
    "upside-down.mp4": HEVC | {"rotation": 180, "pixels": "yuv420p10le", "fps": 50},
    "turned-back.mov": HEVC | {"rotation": 270, "times": UNEVEN},
    "selfie.mp4": {"mirrored": True},
    "turned-selfie.mp4": {"mirrored": True, "rotation": 90},
    "inverted.mp4": {"mirrored": True, "rotation": 180},
    "program-stream.mpg": MPEG2,
    "raw.h264": {},
    "raw.hevc": HEVC,
    "uneven.mkv": {"times": UNEVEN},
    "odd.webm": {"codec": "libvpx-vp9", "size": (321, 193), "fps": 120},
    "av1.mkv": {"codec": "libsvtav1", "options": {"crf": "10"}, "pixels": "yuv420p10le", "fps": 30000 / 1001},
    "av1.mp4": {"codec": "libsvtav1", "fps": 50},
    "prores.mov": {"codec": "prores_ks", "pixels": "yuv422p10le", "aspect": Fraction(4, 3)},
    "b-frames.avi": {"fps": 50},
    "mpeg2.avi": MPEG2,
    "camcorder.mts": {"interlaced": True, "aspect": Fraction(4, 3), "times": 3600 + np.arange(FRAMES) / 25},
    "broadcast.mts": MPEG2 | {"interlaced": True, "fps": 30000 / 1001},
    "hevc.mts": HEVC,
    "late.mp4": {"times": 7 + np.arange(FRAMES) / 25},
    "late.webm": {"codec": "libvpx-vp9", "times": 7 + UNEVEN},
}


@pytest.fixture(autouse=True)
def seen(monkeypatch):
    """A detector that finds the red box in the pixels it is given, and records which frame those show."""
    numbers = {}

    def detector(picture, frame):
        numbers[frame] = numbered.read_number(picture)
        return Detections.tidy(numbered.find_box(picture)[None], np.ones(1), picture)

    monkeypatch.setattr(teacher, "load_detector", lambda *_: detector)
    monkeypatch.setattr(plan, "CHUNK_SECONDS", 0.3)  # so that decoding starts in many places
    return numbers


def run(videos, folder, **settings):
    quick = {"classifier": "nearest", "appearance": "colours", "read_numbers": False, "adapt": False}
    settings = Settings(detections_per_second=np.inf, shortcuts=False, **quick, **settings)
    match = preprocess(videos, folder / "match", settings)
    loop = Loop(match, match.adopt_roster(Roster.placeholders(1)))
    for tracklet in match.tracklets.ids:
        loop.label(tracklet, "p01")
    match.write_labels(loop.labels)
    with export(match, "csv", folder / "tracks.csv")[1].open() as file:
        columns = ("frame", "time", "left", "top", "width", "height")
        return match, np.array([[row[name] for name in columns] for row in csv.DictReader(file)], float)


def check(match, rows, seen, times, size=(320, 192), first=1):
    shown = first - 1 + np.arange(1, len(times) + 1)
    assert (match.manifest.width, match.manifest.height) == size
    assert seen == dict(enumerate(shown, 1))
    assert rows[:, 0].tolist() == list(range(1, len(times) + 1))
    assert rows[:, 1] == pytest.approx(times - times[0], abs=0.0016)
    assert rows[:, 2:] == pytest.approx(np.array([numbered.true_box(number, size) for number in shown]), abs=4)
    copy = Footage.open([match.folder / "media" / "video.mp4"])
    assert [numbered.read_number(to_picture(frame)) for frame, _ in copy.frames(1, len(copy))] == shown.tolist()


@pytest.mark.parametrize("name", CASES)
def test_frames_times_and_boxes_are_the_source_s(name, tmp_path, seen):
    case = CASES[name]
    match, rows = run([numbered.write(tmp_path / name, **case)], tmp_path)
    check(match, rows, seen, case.get("times", np.arange(FRAMES) / case.get("fps", 25)), case.get("size", (320, 192)))


def end_to_end(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


@pytest.mark.parametrize("clocks", [(0, 0), (50_000, 1), (1, 2), (1, 700)], ids=["restarts", "back", "overlaps", "on"])
@pytest.mark.parametrize("codec", [{}, MPEG2], ids=["h264", "mpeg2"])
def test_time_runs_on_across_a_jump_of_the_clock(tmp_path, seen, caplog, clocks, codec):
    parts = [tmp_path / f"{n}.ts" for n in range(2)]
    for n, start in enumerate(clocks):
        numbered.copy(numbered.write(tmp_path / "part.ts", first=1 + n * FRAMES, **codec), parts[n], earlier=-start)
    check(*run([end_to_end(tmp_path / "a.ts", *parts)], tmp_path), seen, np.arange(2 * FRAMES) / 25)
    assert not caplog.text


def test_frames_whose_stamps_were_squeezed_by_a_join_all_count(tmp_path, seen, caplog):
    """As FFmpeg writes two parts that overlap: it moves each stamp that would go back to just after the last."""
    parts = [numbered.write(tmp_path / f"{n}.mp4", first=1 + n * FRAMES) for n in range(2)]
    with av.open(str(tmp_path / "a.mp4"), "w") as joined:
        last = -np.inf
        for start, part in zip((0, 2), parts, strict=True):
            with av.open(str(part)) as source:
                stream = joined.streams[0] if start else joined.add_stream_from_template(source.streams[0])
                for packet in (packet for packet in source.demux() if packet.size):
                    shift = round(start / packet.time_base)
                    packet.stream, packet.dts = stream, (last := max(packet.dts + shift, last + 1))
                    packet.pts = max(packet.pts + shift, last)
                    joined.mux(packet)
    match, _ = run([tmp_path / "a.mp4"], tmp_path)
    assert seen == {frame: frame for frame in range(1, 2 * FRAMES + 1)}
    assert (match.manifest.fps, caplog.text) == (25, "")


@pytest.mark.parametrize("interlaced", [False, True])
def test_a_recording_that_changes_size_keeps_its_first(tmp_path, seen, interlaced):
    parts = [
        numbered.write(tmp_path / f"{n}.ts", first=1 + n * FRAMES, size=size, interlaced=interlaced)
        for n, size in enumerate([(320, 192), (640, 384)])
    ]
    check(*run([end_to_end(tmp_path / "a.ts", *parts)], tmp_path), seen, np.arange(2 * FRAMES) / 25)


def test_a_preview_stream_is_passed_over(tmp_path, seen):
    parts = [numbered.write(tmp_path / "small.mkv", size=(160, 96), first=500), numbered.write(tmp_path / "full.mkv")]
    with av.open(str(tmp_path / "a.mkv"), "w") as both, av.open(str(parts[0])) as small, av.open(str(parts[1])) as full:
        streams = [both.add_stream_from_template(source.streams[0]) for source in (small, full)]
        for stream, source in zip(streams, (small, full), strict=True):
            for packet in (packet for packet in source.demux() if packet.size):
                packet.stream = stream
                both.mux(packet)
    check(*run([tmp_path / "a.mkv"], tmp_path), seen, np.arange(FRAMES) / 25)


def test_a_camcorder_s_two_fields_are_one_frame(tmp_path, seen, caplog):
    check(*run([write_fields(tmp_path / "00000.MTS", FRAMES)], tmp_path), seen, np.arange(FRAMES) / 25)
    assert not caplog.text


def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path, seen):
    numbered.copy(numbered.write(tmp_path / "a.mp4"), tmp_path / "trimmed.mp4", earlier=7 / 25)
    check(*run([tmp_path / "trimmed.mp4"], tmp_path), seen, np.arange(FRAMES - 7) / 25, first=8)


def test_a_wrong_frame_count_in_the_header_is_ignored(tmp_path, seen):
    data = bytearray(numbered.write(tmp_path / "a.avi", **MPEG2).read_bytes())
    for chunk, offset in ((b"avih", 24), (b"strh", 40)):
        at = data.index(chunk) + offset
        data[at : at + 4] = (41).to_bytes(4, "little")
    (tmp_path / "a.avi").write_bytes(data)
    check(*run([tmp_path / "a.avi"], tmp_path), seen, np.arange(FRAMES) / 25)


def test_two_halves_in_different_formats_are_one_match(tmp_path, seen):
    halves = [numbered.write(tmp_path / "1.mp4"), numbered.write(tmp_path / "2.mkv", first=61, **HEVC)]
    check(*run(halves, tmp_path), seen, np.arange(2 * FRAMES) / 25)


@pytest.mark.parametrize(("pictures", "line"), [("img1", ""), ("frames", "imDir=frames\n")])
def test_a_folder_of_frames_in_mot_layout(tmp_path, seen, pictures, line):
    (tmp_path / "seq" / pictures).mkdir(parents=True)
    for number in range(1, 21):
        cv2.imwrite(str(tmp_path / "seq" / pictures / f"{number}.jpg"), numbered.draw(number, (320, 192))[..., ::-1])
    with pytest.raises(TeamsheetError, match=r"no seqinfo\.ini"):
        Footage.open([tmp_path / "seq"])
    (tmp_path / "seq" / "seqinfo.ini").write_text("[Sequence]\nframeRate=10\nseqLength=20\n" + line)
    check(*run([tmp_path / "seq"], tmp_path), seen, np.arange(20) / 10)


def test_ranges_keep_the_source_s_frame_numbers_and_times(tmp_path, seen):
    match, rows = run([numbered.write(tmp_path / "a.mp4")], tmp_path, ranges=[(0.2, 0.8), (1.2, 2.0)])
    frames = [*range(6, 21), *range(31, 51)]
    assert rows[:, 0].tolist() == sorted(seen) == sorted(seen.values()) == frames
    assert rows[:, 1] == pytest.approx((rows[:, 0] - 1) / 25)
    assert len(Footage.open([match.folder / "media" / "video.mp4"])) == len(frames)


def test_a_cut_off_file_gives_what_it_has_and_says_so(tmp_path, seen, caplog):
    numbered.copy(numbered.write(tmp_path / "a.mp4", frames=150), tmp_path / "b.mp4", movflags="faststart")
    data = (tmp_path / "b.mp4").read_bytes()
    (tmp_path / "b.mp4").write_bytes(data[: len(data) // 2])
    run([tmp_path / "b.mp4"], tmp_path)
    assert 50 < len(seen) < 90
    assert all(frame == number for frame, number in seen.items())
    assert "is cut off" in caplog.text


@pytest.mark.parametrize("name", ["a.mp4", "a.mts", "a.mkv"])
def test_frames_after_damage_keep_their_times(tmp_path, seen, caplog, name):
    data = bytearray(numbered.write(tmp_path / name, frames=150).read_bytes())
    start, length = len(data) * 2 // 5, len(data) // 10
    data[start : start + length] = bytes(length)
    (tmp_path / name).write_bytes(data)
    _, rows = run([tmp_path / name], tmp_path)
    assert [seen[frame] for frame in rows[-25:, 0]] == list(range(126, 151))
    assert rows[-25:, 1] == pytest.approx(np.arange(125, 150) / 25)
    assert "damaged" in caplog.text


@pytest.mark.parametrize(("limit", "value"), [("MAX_PIXELS", 1000), ("MAX_HOURS", 1e-4)])
def test_footage_past_a_limit_is_refused(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(footage, limit, value)
    with pytest.raises(TeamsheetError, match="over the limit"):
        Footage.open([numbered.write(tmp_path / "a.mp4")])
