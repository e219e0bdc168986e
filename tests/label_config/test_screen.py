import html
from xml.etree import ElementTree

from label_studio_sdk.label_interface import LabelInterface

from teamsheet import Roster
from teamsheet.label_config import labelling_config, read_answer, task_data, to_result
from teamsheet.match import Player


def choices(roster):
    return list(ElementTree.fromstring(labelling_config(roster, "media")).iter("Choice"))


def test_label_studio_accepts_the_config_and_a_task_and_a_result_for_it(original, roster):
    interface = LabelInterface(labelling_config(roster, "media"))
    interface.validate()
    assert interface.validate_task({"data": task_data(original, 0, "media")})
    assert interface.validate_prediction({"task": 1, "result": to_result("7"), "score": 1.0, "model_version": "a"})
    assert read_answer(to_result("7")) == "7"


def test_the_values_are_the_ids_and_forty_people_each_have_a_key():
    roster = Roster.placeholders(40)
    assert [choice.get("value") for choice in choices(roster)] == [*roster.ids, "other", "mixed"]
    assert len({choice.attrib["hotkey"] for choice in choices(roster)}) == 42


def test_each_team_is_an_answer_too_whatever_its_name():
    roster = Roster.of([Player("1", team='$a, "b"'), Player("2", team="Red")])
    assert [choice.get("value") for choice in choices(roster)][-2:] == ["team:%24a%2C%20%22b%22", "team:Red"]


def test_a_name_is_neither_markup_nor_a_variable():
    shown = choices(Roster.of([Player("1", name='<b>"$name"</b>')]))[0].get("html")
    assert "<b>" not in shown
    assert "$" not in shown
    assert '<b>"$name"</b>' in html.unescape(shown)
