import pytest

from teamsheet import TeamsheetError
from teamsheet.match.mot import read_mot

CLEAN = "1,0,10.5,20,30,40,1,-1,-1,-1\n2,1,11,21,31,41,1,-1,-1,-1\n"


def read(tmp_path, text):
    (tmp_path / "boxes.txt").write_text(text, newline="")
    return read_mot(tmp_path / "boxes.txt", frames=5)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", "\t").replace("\n", "\r\n\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",1,-1,-1,-1", ""),
        "\ufeffMatch of 2026\nframe,id,left,top,width,height,score,x,y,z\n" + CLEAN,
        "".join(reversed(CLEAN.splitlines(keepends=True))),
    ],
)
def test_boxes_read_the_same_however_they_were_saved(tmp_path, saved):
    boxes = read(tmp_path, saved)
    assert (boxes.frames.tolist(), boxes.ids.tolist()) == ([1, 2], [0, 1])
    assert boxes.boxes.tolist() == [[10.5, 20, 30, 40], [11, 21, 31, 41]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no boxes"),
        (CLEAN + "3,1,11,x,31,41,1,-1,-1,-1\n", "line 3"),
        (CLEAN + "3,1,11\n", "line 3"),
        (CLEAN + "3,1,11,nan,31,41,1,-1,-1,-1\n", "line 3"),
        ("1,,10,20,30,40,1\n", "line 1: a cell is empty"),
        ("0,1,1,1,5,5\n", "count from 1"),
        ("9,1,1,1,5,5\n", "the video's are 1 to 5"),
        ("1,1,0.1,0.1,0.2,0.3\n", "in pixels"),
    ],
)
def test_bad_boxes_are_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(TeamsheetError, match=cause):
        read(tmp_path, text)
