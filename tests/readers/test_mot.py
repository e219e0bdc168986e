import pytest

from teamsheet import TeamsheetError
from teamsheet.readers.mot import read_mot

CLEAN = "1,0,10.5,20,30,40,1,-1,-1,-1\n2,1,11,21,31,41,1,-1,-1,-1\n"


def read(tmp_path, text):
    (tmp_path / "boxes.txt").write_text(text, newline="")
    return read_mot(tmp_path / "boxes.txt", frames=50, size=(320, 192))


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
        "frame,id,x1,y1,x2,y2,conf\n1,0,10.5,20,40.5,60,1\n2,1,11,21,42,62,1\n",
        "frame,id,x1,y1,x2,y2,conf\n1,0,10.5,20,40.5,60,\n2,1,11,21,42,62,\n",
        "frame,id,x1,y1,x2,y2,class\n1,0,10.5,20,40.5,60,person\n2,1,11,21,42,62,goal keeper\n",
        "Track ID;Frame;xmin;ymin;xmax;ymax\n0;1;10,5;20;40,5;60\n1;2;11;21;42;62\n",
        ",frame,track_id,cx,cy,w,h\n0,1,0,25.5,40,30,40\n1,2,1,26.5,41.5,31,41\n",
        "1,0,10.5,20,30,40,1,1,1\n1,5,9,9,9,9,0,1,1\n1,6,9,9,9,9,1,7,1\n2,1,11,21,31,41,1,1,0.2\n2,7,9,9,9,9,0,8,1\n",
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
        ("99,1,1,1,5,5\n", "the video's are 1 to 50"),
        ("1,1,0.1,0.1,0.2,0.3\n", "in pixels"),
        ("1,1,250,100,270,150\n", "boxes.txt seems to give each box's far corner"),
        ("".join(f"{n},1,{4 * n},20,{4 * n + 9},50\n" for n in range(1, 30)), "far corner"),
        ("1,1,20,20,30,90\n1,2,900,500,30,90\n", "boxes.txt has boxes out to 930, 590, but the video is 320x192"),
    ],
)
def test_bad_boxes_are_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(TeamsheetError, match=cause):
        read(tmp_path, text)
