"""A roster edit keeps each label with its person, or is refused."""

import pytest

from teamsheet import Roster, TeamsheetError
from teamsheet.match import Label
from teamsheet.match.work.history import History, Step
from teamsheet.match.work.roster_changes import describe_changes, revise
from teamsheet.match.work.undoing import undoing

SQUAD = "number,name,team|7,Anna Keller,Blue|9,Maria Lopez,Blue|1,Eva Novak,Blue"
WITH_IDS = "id,name|1,Anna Keller|2,Maria Lopez|3,Eva Novak"


@pytest.fixture
def read(tmp_path):
    def read(lines):
        if isinstance(lines, int):
            return Roster.placeholders(lines)
        (tmp_path / "roster.csv").write_text(lines.replace("|", "\n"), encoding="utf-8")
        return Roster.read(tmp_path / "roster.csv")

    return read


def labelled(roster, ids=None):
    labels = tuple(Label(n, id, n) for n, id in enumerate(roster.ids if ids is None else ids))
    return History([Step(kind="roster", roster=roster), Step(kind="label", added=labels)])


def adopt(history, roster):
    history.append(Step(kind="roster", roster=revise(roster, history)))
    return history.roster.ids


@pytest.mark.parametrize(
    ("before", "after", "ids"),
    [
        ("Anna|Bella|Kate", "Kate|Jo|anna|Bella", "p03 p04 p01 p02"),
        ("Ada|Bea|Ada", "Ada|Bea|Ada|Cy", "p01 p02 p03 p04"),
        ("number,name|7,Ada|8,Bea|9,Cy", "number,name|10,Dee|9,Cyra|18,Bea|7,Ada", "p04 p03 p02 p01"),
        (SQUAD, SQUAD.replace("Keller", "Kellner").replace("Lopez", "López").replace("Eva N", "E. N"), "p01 p02 p03"),
        (SQUAD, SQUAD.replace("Blue", "Blues"), "p01 p02 p03"),
        (SQUAD, SQUAD.replace("7,Anna", "9,Anna").replace("9,Maria", "7,Maria"), "p01 p02 p03"),
        ("number,team|7,Blue|7,Red", "number,name,team|7,Bea,Red|7,Ada,Blue", "p02 p01"),
        (2, "Ada|Bea|Cy", "p01 p02 p03"),
        ("Ada|Player 2", "Ada|Bea", "p01 p02"),
        ("Anna|Bella|Kate", "id,name|,Anna|,Bella|,Jo|p03,Katherine", "p01 p02 p04 p03"),
        (WITH_IDS, WITH_IDS.replace("Eva Novak", "Eve Smith"), "1 2 3"),
        (WITH_IDS, "Eva Novak|Anna Keller|Maria Lopez", "3 1 2"),
    ],
)
def test_a_certain_edit_keeps_the_ids(read, before, after, ids):
    assert revise(read(after), labelled(read(before))).ids == tuple(ids.split())


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("Anna|Bella|Kate", "Anna|Bella|Jo|Katherine", "Kate has labels.*write p03"),
        ("Anna|Bella|Kate", "Anna|Bella|Jo", "Kate has labels"),
        ("Keller|Lopez|Novak", "number,name|1,Eva Novak|7,Anna Keller|9,Maria Lopez", "Keller has labels"),
        (SQUAD, "number,name,team|7,Ida Berg,Blue|9,Ute Roth,Blue|1,Pia Lund,Blue", "7 Anna Keller .Blue. has labels"),
        (SQUAD, SQUAD.replace("Anna Keller", "Ida Berg"), "7 Anna Keller .Blue. has labels"),
        (WITH_IDS, "id,name|1,Ida Berg|2,Ute Roth|3,Pia Lund", "under the id 1.*--trust-ids"),
        (WITH_IDS, "id,name|1,Ida Berg|2,Anna Keller|3,Maria Lopez|4,Eva Novak", "under the id 1"),
        (WITH_IDS, "id,name|2,Anna Keller|1,Maria Lopez|3,Eva Novak", "under the id"),
        (WITH_IDS, "id,name|11,Anna Keller|12,Maria Lopez|13,Eva Novak", "Put 1 back"),
        ("id,name|1,Ann|2,Anna", "id,name|2,Ann|1,Anna", "under the id"),
        ("id,number,team|1,7,Blue|2,9,Blue", "id,number,team|1,9,Blue|2,7,Blue", "under the id"),
        ("id,number,team|1,7,Blue|2,9,Blue", "id,number,team|1,7,Green|2,9,Green", "under the id"),
        ("number,team|7,Blue|9,Blue", "number,team|7,Green|9,Green", "Blue 7 has labels"),
        ("Anna|Bella|Kate", 22, "Anna has labels"),
        (3, "Player 2|Anna|Player 3", "Player 1 has labels"),
    ],
)
def test_an_uncertain_edit_is_refused(read, before, after, cause):
    with pytest.raises(TeamsheetError, match=cause):
        revise(read(after), labelled(read(before)))


def test_trusted_ids_say_who_is_who(read):
    renamed = read("id,name|1,Ida Berg|2,Ute Roth|3,Pia Lund")
    assert revise(renamed, labelled(read(WITH_IDS)), trust_ids=True) == renamed


def test_the_right_roster_is_taken_again_after_placeholders(read):
    history = labelled(read("Anna|Bella"), ids=[])
    assert adopt(history, read(2)) == ("p03", "p04")
    assert adopt(history, read("Bella|Anna")) == ("p02", "p01")


def test_a_removed_player_s_id_is_never_given_out_again(read):
    history = labelled(read("Anna|Bella|Kate"), ids=["p01"])
    adopt(history, read("Anna|Bella"))
    assert adopt(history, read("Anna|Bella|Jo")) == ("p01", "p02", "p04")


def test_deleted_labels_come_back_with_their_player_and_keep_his_id_from_others(read):
    history = labelled(read(WITH_IDS), ids=["3"])
    history.append(Step(kind="delete", removed=tuple(history.labels.values())))
    adopt(history, read("id,name|1,Anna Keller|2,Maria Lopez"))
    with pytest.raises(TeamsheetError, match="under the id 3"):
        adopt(history, read(WITH_IDS.replace("Eva Novak", "Ida Berg")))
    history.append(undoing(history, 3))
    assert [history.roster.find(label.answer).name for label in history.labels.values()] == ["Eva Novak"]


def test_each_change_is_described(read):
    history = labelled(before := read(SQUAD), ids=["p01"])
    adopt(history, read("number,name,team|17,Anna Keller,Blue|9,Maria Lopez,Blue|4,Jo,Red"))
    assert describe_changes(before, history.roster) == [
        "7 Anna Keller (Blue) is now 17 Anna Keller (Blue)",
        "Added 4 Jo (Red)",
        "Removed 1 Eva Novak (Blue)",
    ]
