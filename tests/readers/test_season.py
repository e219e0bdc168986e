from pathlib import Path

import pytest

from teamsheet import TeamsheetError
from teamsheet.readers.season import SeasonMatch, read_season


def read(folder, text):
    (folder / "season.csv").write_text(text, encoding="utf-8")
    return read_season(folder / "season.csv")


@pytest.mark.parametrize(
    "text",
    [
        "match,video,range\nfinal,1st  half.mp4,3:10-50:00\nfinal,2nd.mp4,\n,cup/away.MOV,\n",
        "\ufeffOur season\r\n\r\nVideo;Match;Score;Range\r\n1st  half.mp4;final;2:1;3:10 - 50:00\r\n2nd.mp4;Final\r\n"
        ";;;\r\ncup/away.MOV",
    ],
    ids=["clean", "from a spreadsheet"],
)
def test_rows_of_one_match_are_its_parts(tmp_path, text):
    assert read(tmp_path, text) == [
        SeasonMatch("final.match", (tmp_path / "1st  half.mp4", tmp_path / "2nd.mp4"), (((190, 3000),), ())),
        SeasonMatch("away.match", (tmp_path / "cup" / "away.MOV",), ((),)),
    ]


def test_a_video_a_line_or_a_folder_gives_a_match_a_video(tmp_path):
    for name in ("b.MP4", "a.mkv", "._a.mkv", "notes.txt"):
        (tmp_path / name).touch()
    expected = [
        SeasonMatch("a.match", (tmp_path / "a.mkv",), ((),)),
        SeasonMatch("b.match", (tmp_path / "b.MP4",), ((),)),
    ]
    assert read_season(tmp_path) == read(tmp_path, f"# Autumn\na.mkv\n\n{tmp_path / 'b.MP4'}\n") == expected


def test_a_camera_s_chapters_are_one_match(tmp_path):
    for name in ("GX020042", "GX010043", "GX010042", "GP010007", "GOPR0007"):
        (tmp_path / f"{name}.MP4").touch()
    assert {fixture.name: [video.stem for video in fixture.videos] for fixture in read_season(tmp_path)} == {
        "GOPR0007.match": ["GOPR0007", "GP010007"],
        "GX010042.match": ["GX010042", "GX020042"],
        "GX010043.match": ["GX010043"],
    }


def test_a_match_s_name_is_never_a_path(tmp_path):
    (fixture,) = read(tmp_path, "match,video\n../12/3 away,a.mp4\n")
    assert Path(fixture.name).parent == Path()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("home/match.mp4\naway/match.mp4\n", "line 2: match.match is also line 1's folder"),
        ("final,a.mp4\n", "no header"),
        ("match,video\nfinal,\n", "line 2: this row has no video"),
        ("match,video\nfinal,a.mp4\nfinal,a.mp4\n", "already a part"),
        ("video,range\na.mp4,soon\n", "line 2: 'soon' is not a time"),
        ("video\na, b.mp4\n", "quotes"),
        ("\n", "has no videos"),
    ],
)
def test_an_unclear_list_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(TeamsheetError, match=cause):
        read(tmp_path, text)


HALVES = [(0, 2900), (2900, 6000)]


def halves(tmp_path, first, second, spans=HALVES):
    (fixture,) = read(tmp_path, f"match,video,range\nfinal,1.mp4,{first}\nfinal,2.mp4,{second}\n")
    return fixture.match_ranges(spans)


@pytest.mark.parametrize(
    ("first", "second", "ranges"),
    [
        ("3:10-48:00", "1:00-49:00", ((190, 2880), (2960, 5840))),
        ("3:10-", "0:00-", ((190, 2900), (2900, 6000))),
        ("3:10-48:00 52:00-99:00", "", ((190, 2880), (3120, 5940))),
        ("3:10-48:00", "52:00-99:00", ((190, 2880), (3120, 5940))),
    ],
)
def test_ranges_count_from_their_own_video_or_from_the_match(tmp_path, first, second, ranges):
    assert halves(tmp_path, first, second) == ranges


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ("3:10-45:00", "", "No range touches .*2.mp4"),
        ("", "1:00-49:00", "No range touches .*1.mp4"),
        ("3:10-48:00", "49:00-51:00", "its own start, or from the match's"),
    ],
)
def test_ranges_that_leave_a_video_out_or_could_be_either_are_refused(tmp_path, first, second, cause):
    with pytest.raises(TeamsheetError, match=cause):
        halves(tmp_path, first, second)
