import json
from dataclasses import replace

import numpy as np
import pytest

from teamsheet import MIXED, Loop, Match, Roster, Settings, TeamsheetError
from teamsheet.match import Label, Player
from teamsheet.match.computed.ids import TrackletIds
from teamsheet.preprocess import preprocess
from teamsheet.workflows.syncing import undo
from tests.support.commands import in_folder, status, teamsheet


def test_history_lists_the_steps_and_undo_is_one_of_them(labelled, roster):
    first, *rest = before = labelled.read_labels()
    labelled.write_labels([replace(first, answer="other"), *rest])
    labelled.write_labels([])
    assert "To bring them back: teamsheet undo" in teamsheet("status", labelled.folder).stdout

    assert "Undid step 4. Brought back 12 labels" in teamsheet("undo", labelled.folder).stdout
    teamsheet("undo", labelled.folder, 3)
    assert set(labelled.read_labels()) == set(before)
    assert status(labelled.folder)["estimate"] > 0.5
    lines = teamsheet("history", labelled.folder).stdout.splitlines()
    assert [int(line.split()[0]) for line in lines] == [1, 2, 3, 4, 5, 6]
    assert f"Other for tracklet {first.tracklet} at 0:0" in lines[2]
    assert f"instead of {roster.titles[first.answer]}" in lines[2]
    entries = json.loads(teamsheet("history", labelled.folder, "--json").stdout)
    assert [entry["kind"] for entry in entries] == ["roster", "label", "label", "delete", "undo", "undo"]


@pytest.mark.parametrize(
    ("step", "cause"), [(9, "steps 1 to 3"), (0, "no step 0"), (1, "first roster"), (2, "already")]
)
def test_a_step_that_cannot_be_taken_back_says_why(labelled, step, cause):
    labelled.write_labels([])
    with pytest.raises(TeamsheetError, match=cause):
        undo(labelled, step)


def test_a_roster_change_can_be_undone(labelled, roster):
    labelled.adopt_roster(Roster.of([*(replace(p, name=f"Name {p.id}") for p in roster), Player("13", name="Jo")]))
    assert len(labelled.read_roster()) == 13
    undo(labelled)
    assert (labelled.read_roster(), len(labelled.read_labels())) == (roster, 12)


def test_a_write_that_was_cut_short_loses_no_earlier_step_and_damage_is_named(labelled):
    path, before = labelled.folder / "history.jsonl", labelled.read_labels()
    path.write_bytes(path.read_bytes() + b'{"id":"0a1b2c3d4e5f","kind":"del')
    labelled.write_labels(before[1:])
    assert labelled.read_labels() == before[1:]
    path.write_bytes(path.read_bytes().replace(b'"kind":"label"', b"\0\0\0"))
    with pytest.raises(TeamsheetError, match="damaged at line 2"):
        labelled.read_labels()


def test_ids_do_not_depend_on_how_many_tracklets_there_are(synthetic, original, tmp_path):
    """With nobody in the first chunk, the people of later chunks are numbered as before."""
    rows = synthetic.detections.read_text().splitlines()
    frames = [int(row.split(",")[0]) for row in rows]
    kept = [row for n, row in enumerate(rows) if frames[n] > 200 or frames[n] != frames[n - 1]]
    (tmp_path / "boxes.txt").write_text("\n".join(kept))
    fewer = preprocess([synthetic.video], tmp_path / "match", detections=tmp_path / "boxes.txt")
    late = original.tracklets.ids[original.tracklets.first > 300].tolist()
    assert len(fewer.tracklets) != len(original.tracklets)
    assert len(late) > 3
    for tracklet in late:
        assert fewer.splitter.parts(tracklet) == original.splitter.parts(tracklet)
        assert fewer.boxes(tracklet) == pytest.approx(original.boxes(tracklet))


def test_no_two_tracklets_parts_or_runs_share_an_id():
    ids = TrackletIds(first=5, room=3)
    levels = [[5, 6, 7]]
    for _ in range(3):
        levels.append([part for whole in levels[-1] for part in ids.parts(whole)])
    assert [id for level in levels for id in level] == list(range(5, ids.end))
    assert ids.ancestors(levels[3][-1]) == [levels[2][-1], levels[1][-1], 7]


def test_labels_outside_a_range_hold_their_players_and_come_back(synthetic, match, roster):
    match.adopt_roster(Roster.of([Player("", name="Anna"), Player("", name="Bella")]))
    tracklet = int(match.tracklets.ids[match.tracklets.first > 300][0])
    match.write_labels([Label(tracklet, "p02", 1, match.anchors(tracklet))])
    start = preprocess([synthetic.video], match.folder, Settings(ranges=((0, 2),)), synthetic.detections)
    assert (in_folder(start), status(start.folder)["set_aside"]) == ([], 1)
    with pytest.raises(TeamsheetError, match="Bella has labels"):
        start.adopt_roster(Roster.of([Player("", name="Anna"), Player("", name="Jo")]))
    whole = preprocess([synthetic.video], match.folder, Settings(), synthetic.detections)
    (label,) = whole.read_labels()
    assert (label.answer, whole.anchors(label.tracklet)) == ("p02", label.anchors)


def renumbered(match):
    """The same tracklets under new ids, as after preprocessing again."""
    old = match.manifest.tracklet_ids
    replace(match.tracklets, ids=match.tracklets.ids + old.end).save(match.folder / "tracklets.npz")
    match.manifest.model_copy(update={"tracklet_ids": replace(old, first=old.first + old.end)}).write(match.folder)
    return Match.open(match.folder)


@pytest.mark.parametrize("was_mixed", [True, False])
def test_answers_for_parts_stay_on_parts_after_preprocessing_again(match, roster, was_mixed):
    loop = Loop(match, match.adopt_roster(roster))
    loop.label(int(match.tracklets.ids[match.tracklets.lengths.argmax()]), MIXED)
    for part, answer in zip(sorted(loop.match.parts), "12", strict=True):
        loop.label(part, answer)
    match.write_labels(label for label in loop.labels if was_mixed or label.answer != MIXED)
    again = renumbered(match)
    after = Loop(again, loop.roster)
    after.set_labels(again.read_labels())
    assert [conflict for conflict in after.conflicts() if conflict.reason != "looks wrong"] == []
    assert {p: t.tolist() for p, t in after.tracks().items()} == {p: t.tolist() for p, t in loop.tracks().items()}


def test_a_label_does_not_pass_to_somebody_who_crosses_in_front(labelled):
    tracklets = labelled.tracklets
    own, other = tracklets.ids[np.argsort(-tracklets.lengths)[:2]].tolist()
    anchors = list(labelled.anchors(own))
    anchors[2] = next(tuple(box) for box in labelled.boxes(other).tolist() if box[0] == anchors[2][0])
    labelled.write_labels([Label(own, "1", 1, tuple((int(frame), *box) for frame, *box in anchors))])
    again = renumbered(labelled)
    assert [again.anchors(label.tracklet) for label in again.read_labels()] == [labelled.anchors(own)]


def test_a_label_on_several_tracklets_can_leave_one_of_them(labelled):
    tracklets = labelled.tracklets
    early, late = tracklets.ids[[tracklets.last.argmin(), tracklets.first.argmax()]].tolist()
    labelled.write_labels([Label(early, "1", 1, labelled.anchors(early) + labelled.anchors(late))])
    again = renumbered(labelled)
    both = again.read_labels()
    again.write_labels(both[1:])
    assert (len(both), again.read_labels()) == (2, both[1:])
    undo(again)
    assert again.read_labels() == both
