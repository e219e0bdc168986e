"""Ordinary slips at a real Label Studio: nothing is lost, and each can be taken back."""

import json
import re
import shutil

import numpy as np
import pytest

from teamsheet import Match
from teamsheet.workflows.exporting import export
from teamsheet.workflows.reviewing import find, report
from tests.support.commands import chosen, exported, in_folder, result, status, teamsheet, wait_until


def steps(match, env=None):
    return json.loads(teamsheet("history", match.folder, "--json", env=env).stdout)


def test_one_undo_brings_back_a_mass_deletion_served_or_not(serve, api_of, match, annotator, existing):
    with serve(match.folder) as running:
        api = api_of(match)
        api.label_next(annotator, 3)
        api.answer(api.next_task()["id"], "1", result=[], was_cancelled=True)
        labels, before = match.read_labels(), in_folder(match)
        api.act("delete_tasks_annotations")
        assert in_folder(match) == []
        assert f"4 labels were deleted in Label Studio. To bring them back: teamsheet undo {match.folder} 6" in (
            running.output
        )
        teamsheet("undo", match.folder)
        assert (api.answers(), set(match.read_labels())) == (before, set(labels))
        assert "no step 99" in teamsheet("undo", match.folder, 99, check=False).stderr

    api.act("delete_tasks_annotations")
    _, warnings = exported(match.folder, existing)
    assert [f"teamsheet undo {match.folder} 8" in warning for warning in warnings] == [True]
    teamsheet("undo", match.folder, env=existing)
    assert (api.answers(), set(match.read_labels())) == (before, set(labels))

    unreachable = teamsheet("undo", match.folder, 2)
    assert "at the next `serve` or `sync`" in unreachable.stderr
    teamsheet("sync", match.folder, env=existing)
    assert api.answers() == in_folder(match) == sorted((x.tracklet, x.answer) for x in labels[1:])


def test_a_bulk_accept_is_one_step_with_the_model_s_confidence(
    serve, api_of, match, unnumbered_file, annotator, existing, tmp_path
):
    with serve(match.folder, roster=unnumbered_file):
        api = api_of(match)
        api.label_next(annotator, 8)
        teamsheet("sync", match.folder)
        by_hand, naming = in_folder(match), match.read_naming()
        stale = next(task for task in api.tasks() if not task["annotations"])
        dropped = "1" if chosen(stale["predictions"][0]) != "1" else "2"
        api("PATCH", f"predictions/{stale['predictions'][0]['id']}/", {"result": result(dropped)})
        api.accept()

        after, now = match.read_naming(), status(match.folder)
        current = after.accepted & (after.ids != stale["data"]["tracklet"])
        assert after.confidences[current] == pytest.approx(naming.confidences[current], abs=1e-3)
        assert now["accepted"] == len(match.tracklets) == current.sum() + 9
        assert [c["tracklet"] for c in now["conflicts"] if c["reason"] == "outdated"] == [stale["data"]["tracklet"]]
        wait_until(lambda: any("already dropped" in task["data"]["review"] for task in api.tasks()))
        assert [(step["kind"], step["added"]) for step in steps(match)[9:]] == [("accept", len(match.tracklets))]

        rows, _ = exported(match.folder)
        assert {row["source"] for row in rows} - {"interpolated"} == {"labelled", "accepted"}
        written = {float(row["confidence"]) for row in rows if row["source"] == "accepted"}
        assert min(written) < 0.5
        assert all(np.abs(after.confidences[after.accepted] - each).min() < 1e-3 for each in written)
        for format in ("coco", "cvat", "sportscode"):
            assert "accepted" in export(match, format, tmp_path / format)[1].read_text()
        assert re.search(r"\d+%<br>accepted", report(match).read_text())
        assert {(each.source, each.labelled) for each in find(match, 12)} == {("labelled", True), ("accepted", False)}

        teamsheet("undo", match.folder)
        assert api.answers() == in_folder(match) == by_hand
        teamsheet("sync", match.folder)

    api.accept()  # with no backend to hear of it, and then no prediction left to tell it by
    api.act("delete_tasks_predictions")
    assert "every prediction is current" in teamsheet("sync", match.folder, env=existing).stdout
    after = match.read_naming()
    assert after.accepted.sum() == len(match.tracklets) - 8
    assert after.confidences[after.accepted] == pytest.approx(naming.confidences[after.accepted], abs=1e-3)
    assert all(len(task["predictions"]) == 1 for task in api.tasks())


def test_a_colleague_s_update_is_a_conflict_and_deleted_predictions_come_back(serve, api_of, match):
    def shown():
        (task,) = [task for task in api.tasks() if task["annotations"]]
        return {chosen(each): each["created_username"].split(",")[0].strip() for each in task["annotations"]}

    with serve(match.folder) as running:
        api = api_of(match)
        ada, bea = (api.invite(f"{name}-{api.project}@example.com") for name in ("ada", "bea"))
        made = ada.answer(ada.next_task()["id"], "1")
        ada("PATCH", f"annotations/{made['id']}/", {"result": result("2")})
        assert [label.answer for label in match.read_labels()] == ["2"]

        bea("PATCH", f"annotations/{made['id']}/", {"result": result("3")})
        both = {"2": f"ada-{api.project}@example.com", "3": f"bea-{api.project}@example.com"}
        assert {label.answer: label.annotator for label in match.read_labels()} == both
        assert [(c["answer"], c["reason"]) for c in status(match.folder)["conflicts"]] == [("2", "relabelled")]
        wait_until(lambda: shown() == both)
        assert [step["by"] for step in steps(match)[1:]] == [both["2"], both["2"], both["3"]]

        api.act("delete_tasks_predictions")
        teamsheet("sync", match.folder)
        assert all(len(task["predictions"]) == 1 for task in api.tasks())
        api.act("delete_tasks_predictions")
        wait_until(lambda: all(task["predictions"] for task in api.tasks()))
    assert "Warning" not in running.output


def test_each_match_gets_its_own_roster_and_labels_not_yet_fetched_hold_theirs(serve, api_of, match, server, existing):
    def write(name, *players):
        (match.folder.parent / name).write_text("\n".join(players))
        return match.folder.parent / name

    def names(each):
        return [player.name for player in each.read_roster()]

    second = Match.open(shutil.copytree(match.folder, match.folder.with_name("second")))
    with serve(match.folder, roster=write("a.csv", "Anna", "Bella", "Kate")):
        api = api_of(match)
    api.answer(api.tasks()[0]["id"], "p03")
    edit = ["--roster", write("a.csv", "Anna", "Bella", "Jo", "Katherine"), "--media-root", server.studio.media_root]
    assert "Kate has labels" in teamsheet("serve", match.folder, *edit, env=existing, check=False).stderr

    with serve(match.folder, second.folder, roster=write("b.csv", "Ida", "Pia", "Ute")) as running:
        assert (names(match), names(second)) == (["Anna", "Bella", "Kate"], ["Ida", "Pia", "Ute"])
        assert "Roster of final: It keeps its own" in running.output

    settled = write("a.csv", "id,name", ",Anna", ",Bella", ",Jo", "p03,Katherine")
    with serve(match.folder, second.folder, "--roster", settled, roster=write("b.csv", "Ida", "Ute")) as running:
        assert running.printed("Roster of final:") == ["Added Jo", "Kate is now Katherine"]
        assert running.printed("Roster of second:") == ["Removed Pia"]
        assert {row["name"] for row in exported(match.folder)[0]} == {"Katherine"}

        teamsheet("undo", match.folder)
        assert {row["name"] for row in exported(match.folder)[0]} == {"Kate"}
        assert "Katherine" not in api("GET", f"projects/{api.project}/")["label_config"]
        api.answer(api.next_task()["id"], "p01")
        assert len(in_folder(match)) == 2


def test_shots_are_corrected_and_a_team_is_answered_while_the_match_is_served(
    serve, api_of, match, annotator, tmp_path
):
    (tmp_path / "shots.csv").write_text("first,last,kind,replay\n1,100,close,1\n")
    with serve(match.folder):
        api = api_of(match)
        api.answer(api.next_task()["id"], "team:Red")
        teamsheet("import", match.folder, tmp_path / "shots.csv")
        api.label_next(annotator, 1)
        rows, warnings = exported(match.folder)
        assert ({row["replay"] for row in rows if int(row["frame"]) <= 100}, warnings) == ({"1"}, [])
        teamsheet("undo", match.folder, 3)
        assert {row["replay"] for row in exported(match.folder)[0]} == {"0"}
        assert len(api.answers()) == len(in_folder(match)) == 2
        assert "Somebody in Red" in teamsheet("history", match.folder).stdout
