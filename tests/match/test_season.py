from pathlib import Path

import pytest

from teamsheet import TeamsheetError
from teamsheet.match.season import Fixture, read_season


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
        Fixture("final.match", (tmp_path / "1st  half.mp4", tmp_path / "2nd.mp4"), ((190, 3000),)),
        Fixture("away.match", (tmp_path / "cup" / "away.MOV",)),
    ]


def test_a_video_a_line_or_a_folder_gives_a_match_a_video(tmp_path):
    for name in ("b.MP4", "a.mkv", "._a.mkv", "notes.txt"):
        (tmp_path / name).touch()
    expected = [Fixture("a.match", (tmp_path / "a.mkv",)), Fixture("b.match", (tmp_path / "b.MP4",))]
    assert read_season(tmp_path) == read(tmp_path, f"# Autumn\na.mkv\n\n{tmp_path / 'b.MP4'}\n") == expected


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
