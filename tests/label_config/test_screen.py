import html
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st
from label_studio_sdk.label_interface import LabelInterface

from teamsheet import MIXED, OTHER, SEVERAL, Roster
from teamsheet.label_config import labelling_config, read_answer, task_data, to_result
from teamsheet.label_config.keys import assign_keys
from teamsheet.match import SKIPPED, Player


def choices(roster):
    return list(ElementTree.fromstring(labelling_config(roster, "media")).iter("Choice"))


def test_label_studio_accepts_the_config_and_a_task_and_a_result_for_it(original, roster):
    interface = LabelInterface(labelling_config(roster, "media"))
    interface.validate()
    assert interface.validate_task({"data": task_data(original, 0, "media")})
    assert interface.validate_prediction({"task": 1, "result": to_result("7"), "score": 1.0, "model_version": "a"})
    assert read_answer(to_result("7")) == "7"


def test_the_values_are_the_ids_and_a_placeholder_s_key_is_his_number():
    roster = Roster.placeholders(40)
    assert [choice.get("value") for choice in choices(roster)] == [*roster.ids, OTHER, MIXED, SEVERAL]
    assert [assign_keys(roster)[id] for id in roster.ids] == [str(number) for number in range(1, 41)]


def test_each_team_is_an_answer_too_whatever_its_name():
    roster = Roster.of([Player("1", team='$a, "b"'), Player("2", team="Red")])
    assert [choice.get("value") for choice in choices(roster)][2:4] == ["team:%24a%2C%20%22b%22", "team:Red"]


players = st.builds(
    Player,
    id=st.just(""),
    number=st.sampled_from(["", "", "0", "00", "7", "12", "GK"]),
    name=st.sampled_from(["", "Ada", "Max Zeta", "Müller", "山田"]),
    team=st.sampled_from(["", "Red", "Rose"]),
)


@given(st.lists(players, max_size=20), players, st.integers(0, 20))
def test_every_answer_can_be_typed_and_a_new_player_changes_no_key(others, newcomer, place):
    before = Roster.of([Player("", "1", team="Red"), Player("", "1", team="Rose"), *others])
    after = Roster.of([*before.players[: 2 + place], newcomer, *before.players[2 + place :]])
    keys, teams = assign_keys(after), {player.id: player.team for player in after}
    assert assign_keys(before).items() <= keys.items()
    assert keys.keys() == after.answers - {SKIPPED}
    assert len({(key, teams[answer] if key.isdigit() else "") for answer, key in keys.items()}) == len(keys)


def test_a_name_is_neither_markup_nor_a_variable():
    shown = choices(Roster.of([Player("1", name='<b>"$name"</b>')]))[0].get("html")
    assert "<b>" not in shown
    assert "$" not in shown
    assert '<b>"$name"</b>' in html.unescape(shown)
