import tracemalloc

import openpyxl
import pytest

from teamsheet import Roster, TeamsheetError
from teamsheet.match.work.roster_file import RosterFile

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
        *(
            CLEAN.replace("number,name,team", header)
            for header in (
                "PlayerNumber,PlayerName,TeamName",
                "Jersey No.,Player,Tm",
                "SHIRTNUMBER,FULL_NAME,CLUB",
                "Squad #,Athlete name,Side",
                "Rückennummer,Spieler,Mannschaft",
                "N°,Nom,Équipe",
                "No,Name,Squad",
                "Squad,Name,Club",
            )
        ),
        CLEAN.replace("\n7", "\n#7"),
        CLEAN.replace("Sato,Blue", "Sato,BLUE"),
        "Phone number,Jersey size,Parent name,No.,Shirt No,Name,Team\n"
        + "".join(f"0123,12,Jo,{n},{row}\n" for n, row in enumerate(CLEAN.splitlines()[1:])),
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


@pytest.mark.parametrize("header", ["First name,Last name", "Name,Surname", "Prénom,Nom"])
def test_a_name_may_be_in_two_columns(read, header):
    assert people(read(f"No.,{header}\n7,Ada,Sato\n")) == [("7", "Ada Sato", "")]


def test_a_name_a_line_is_a_roster(read):
    assert [player.name for player in read("Ada\n\nBea\nAda\n")] == ["Ada", "Bea", "Ada"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("No,Name,No,Name\n7,Ada,9,Bea\n", "side by side"),
        ("id,name\n", "lists 0 people"),
        ("7,Ada\n8,Bea\n", "no header"),
        ("id,name\n1,Ada\n1,Bea\n", "line 3: the id 1 is already on line 2"),
        ("id,name\nOther,Ada\n", "an answer of its own"),
        ("id,name\n$x,Ada\n", "only letters"),
        ("number,name,team\n7,Ada,Blue\n7,Bea,blue\n", "line 3: number 7 of team Blue is already Ada"),
        ("number,name\n7,Keller, Ada\n", "line 2: more cells"),
        ("name,team\n,Blue\n", "line 2: this row has no id, number or name"),
        ("name\n" + "Ada\n" * 201, "1 to 200"),
        (b"\x89PNG\0\0\0", "not a text file"),
    ],
)
def test_a_bad_roster_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(TeamsheetError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("roles", "kinds"),
    [
        ("GK|Goal Keeper|Goaltender|Torwart|Keeper/captain", "ggggg"),
        ("Ref|Assistant Referee|AR1|Touch judge|4th official|Umpire 2|Crew chief", "rrrrrrr"),
        ("Wicket-keeper|Timekeeper|Team official|Prop|Setter", "ppppp"),
        ("G|F|C", "ppp"),
        ("G|D|M|F", "gppp"),
    ],
)
def test_roles_are_known_as_each_sport_writes_them(read, roles, kinds):
    roster = read("name,pos\n" + "".join(f"Ada {n},{role}\n" for n, role in enumerate(roles.split("|"))))
    assert "".join(player.kind[0] for player in roster) == kinds


def test_what_was_understood_is_said_and_no_likely_column_is_dropped_silently(tmp_path, caplog):
    (path := tmp_path / "a.csv").write_text("Name,Back,Colour,Born\nAda,7,Blue,2001\nBea,9,Red,2002\nCy,7,Red,2001\n")
    assert str(RosterFile.read(path)).endswith("Shirt numbers: none. Columns ignored: Back, Colour, Born.")
    assert [message.split(": ")[1] for message in caplog.messages] == [
        "Back is ignored. If it holds shirt numbers, give it the heading `number`.",
        "Colour is ignored. If it holds teams, give it the heading `team`.",
    ]
    path.write_text(CLEAN, encoding="utf-8")
    assert str(RosterFile.read(path)) == f"{path}: 4 players. Teams: Blue (3), Red (1). Shirt numbers: 7, 0, 00, 7."


def test_a_formatted_cell_in_a_workbook_s_last_row_makes_no_other_cells(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["Number", "Name", "Team"], *PEOPLE]:
        workbook.active.append(row)
    workbook.active.cell(1_048_576, 6).number_format = "0.0"
    workbook.save(tmp_path / "roster.xlsx")
    tracemalloc.start()
    try:
        assert people(Roster.read(tmp_path / "roster.xlsx")) == PEOPLE
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_on_and_off_are_times_of_the_video(read):
    roster = read("name,on,off\nAda,,63:10\nBea,1:03:10,\nCy,63',-\n")
    assert [(player.on, player.off) for player in roster] == [(None, 3790), (3790, None), (3780, None)]
    with pytest.raises(TeamsheetError, match="line 2, column on: is 63 minutes or seconds"):
        read("name,on\nAda,63\n")
