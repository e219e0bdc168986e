import openpyxl
import pytest

from teamsheet import Roster, TeamsheetError

CLEAN = "number,name,team\n7,Müller,Blue\n0,O'Neil,Blue\n00,Sato,Blue\n7,Sato,Red\n"
PEOPLE = [("7", "Müller", "Blue"), ("0", "O'Neil", "Blue"), ("00", "Sato", "Blue"), ("7", "Sato", "Red")]


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "roster.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Roster.read(path)

    return read


def people(roster):
    return [(player.number, player.name, player.team) for player in roster]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", " | "),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        "Cup final, 3 May\n\n" + CLEAN,
        CLEAN.replace("\n", "\n,,\n"),
        CLEAN.replace("number,name,team", "Shirt Number,NAME,Team"),
        CLEAN.replace("7,Sato", "number,name,team\n7,Sato"),
        "team,age,name,no.\nBlue,20,Müller,7.0\nBlue,21,O'Neil,0\nBlue,22,Sato,00\nRed,23,Sato,7",
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(read, saved):
    assert people(read(saved)) == PEOPLE


def test_a_workbook_is_read_from_the_sheet_that_has_the_roster(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet()
    for row in [["Squad"], [], ["Number", "Name", "Team"], [7, "Müller", "Blue"], *PEOPLE[1:]]:
        sheet.append(row)
    workbook.save(tmp_path / "roster.xlsx")
    assert people(Roster.read(tmp_path / "roster.xlsx")) == PEOPLE


@pytest.mark.parametrize("header", ["First name,Last name", "Name,Surname"])
def test_a_name_may_be_in_two_columns(read, header):
    assert people(read(f"No.,{header}\n7,Ada,Sato\n")) == [("7", "Ada Sato", "")]


def test_a_name_a_line_is_a_roster(read):
    assert [player.name for player in read("Ada\n\nBea\nAda\n")] == ["Ada", "Bea", "Ada"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("id,name\n", "lists 0 people"),
        ("7,Ada\n8,Bea\n", "no header"),
        ("id,name\n1,Ada\n1,Bea\n", "line 3: the id 1 is already on line 2"),
        ("id,name\nOther,Ada\n", "an answer of its own"),
        ("id,name\n$x,Ada\n", "only letters"),
        ("number,name,team\n7,Ada,Blue\n7,Bea,blue\n", "line 3: number 7 of team blue is already Ada"),
        ("number,name\n7,Keller, Ada\n", "line 2: more cells"),
        ("name,team\n,Blue\n", "line 2: this row has no id, number or name"),
        ("name\n" + "Ada\n" * 201, "1 to 200"),
        (b"\x89PNG\0\0\0", "not a text file"),
    ],
)
def test_a_bad_roster_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(TeamsheetError, match=cause):
        read(content)


def test_on_and_off_are_times_of_the_video(read):
    roster = read("name,on,off\nAda,,63:10\nBea,1:03:10,\nCy,63',-\n")
    assert [(player.on, player.off) for player in roster] == [(None, 3790), (3790, None), (3780, None)]
    with pytest.raises(TeamsheetError, match="line 2, column on: is 63 minutes or seconds"):
        read("name,on\nAda,63\n")
