"""Whatever people and webhooks do, every answer can be had back, and none ever names somebody else."""

import itertools
import shutil
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from teamsheet import MIXED, OTHER, Loop, Match, Roster, Settings, TeamsheetError
from teamsheet.match import SKIPPED, Player
from teamsheet.match.work.answers import NOT_PLAYERS
from teamsheet.match.work.undoing import undoing
from teamsheet.ml_backend.project.label_store import LabelStore
from teamsheet.ml_backend.project.match_state import MatchState
from teamsheet.ml_backend.project.reconcile import Reconciler
from teamsheet.workflows.rosters import GivenRoster, RosterPlan
from tests.support.project import ProjectInMemory

PICK = st.integers(0, 99)
USER = st.integers(1, 2)
NAMES = ["Anna", "Bella", "Kate", "Jo", "Katherine", "Eva Novak", "Keller", "Maria Lopez"]
PEOPLE = [Player("", name=name, role=f"person {n}") for n, name in enumerate(NAMES)]
"""The role plays no part in recognising anybody, so it says who is really meant."""
ROSTERS = st.builds(
    lambda people, numbered, with_ids: Roster.of(
        [
            replace(p, id=str(row) * with_ids, number=str(row) * numbered, team="Blue" * numbered)
            for row, p in enumerate(people, 1)
        ]
    ),
    st.permutations(PEOPLE).flatmap(lambda people: st.integers(2, 8).map(lambda size: people[:size])),
    st.booleans(),
    st.sampled_from([False, False, False, True]),
)


def pick_from(items, pick):
    return list(items)[pick % len(items)]


def who(answer, roster):
    return answer if answer in NOT_PLAYERS else roster.find(answer).role


def test_every_answer_can_be_had_back_and_never_names_somebody_else(original, roster, tmp_path, monkeypatch):
    runs, loops = itertools.count(), {}

    class Work(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.place = tmp_path / str(next(runs))
            monkeypatch.setenv("TEAMSHEET_HOME", str(self.place / "home"))
            self.folder = self.place / "final"
            self.folder.mkdir(parents=True)
            shutil.copy(original.folder / "match.json", self.folder)
            for array in original.folder.glob("*.np?"):
                (self.folder / array.name).symlink_to(array)
            self.projects, self.copies, self.clock = {}, [], itertools.count(1000, 10)
            self.meant = {}
            """By the time of each answer, whom its annotator chose."""
            self.has_merged = False
            self.heard = {}
            """By project, the answers that its backend has ever taken in."""
            self.serve(Roster.of(PEOPLE[:3]))

        def serve(self, roster=None):
            """As `teamsheet serve` starts. A backup from before the first roster is given one."""
            self.state = state = MatchState.read(Match.open(self.folder))
            self.has_merged |= bool(state.recovered and self.copies)
            state.attach(claim=True)
            self.work, self.store = state.work, LabelStore(state)
            fresh = ProjectInMemory(original.tracklets.ids[:5].tolist(), self.clock)
            self.project = self.projects.setdefault(state.record.mark, fresh)
            self.reconciler = Reconciler(self.project, self.store)
            self.reconciler.fetch()
            with suppress(TeamsheetError):
                RosterPlan(state, roster and GivenRoster(roster)).apply()
            self.settle()

        def settle(self):
            self.reconciler.fetch()
            self.project.tracklets |= {label.tracklet: label.tracklet for label in self.work.labels}
            while self.reconciler.push():
                pass
            stored = sorted((a.task, a.answer) for a in self.project.stored.values())
            assert stored == sorted((label.tracklet, label.answer) for label in self.work.labels)

        def answer(self, pick):
            answer = pick_from([*self.work.roster.ids, OTHER, MIXED, SKIPPED], pick)
            return SimpleNamespace(id=answer, person=who(answer, self.work.roster))

        @rule(task=PICK, answer=PICK, user=USER)
        def label(self, task, answer, user):
            answer = self.answer(answer)
            made = self.project.submit(pick_from(self.project.tracklets, task), answer.id, user)
            self.meant[made.version] = answer.person

        @precondition(lambda self: self.project.stored)
        @rule(pick=PICK, answer=PICK, user=USER)
        def update(self, pick, answer, user):
            answer = self.answer(answer)
            self.meant[self.project.update(pick_from(self.project.stored, pick), answer.id, user).version] = (
                answer.person
            )

        @rule(answer=PICK)
        def accept_in_bulk(self, answer):
            answer = self.answer(answer)
            if answer.id != SKIPPED:
                self.meant[self.project.accept(answer.id)[0].version] = answer.person

        @precondition(lambda self: self.project.stored)
        @rule(pick=PICK)
        def delete(self, pick):
            self.project.delete_annotation(pick_from(self.project.stored, pick))

        @precondition(lambda self: len(self.project.stored) > 1)
        @rule(is_heard=st.booleans())
        def delete_everything_and_undo(self, is_heard):
            self.settle()
            before = set(self.work.labels)
            self.project.act("delete_tasks_annotations", self.project.tracklets)
            if is_heard:
                self.deliver(self.project.webhooks.pop())
            self.reconciler.fetch()
            assert not self.work.labels
            if before:
                self.work.take(undoing(self.work.history))
            assert set(self.work.labels) == before

        @precondition(lambda self: self.project.webhooks)
        @rule(pick=PICK, fate=st.sampled_from(["arrives", "arrives", "repeats", "is lost"]))
        def webhook(self, pick, fate):
            at = pick % len(self.project.webhooks)
            event = self.project.webhooks[at] if fate == "repeats" else self.project.webhooks.pop(at)
            if fate != "is lost":
                self.deliver(event)

        def deliver(self, event):
            self.store.delete(event) if isinstance(event[0], int) else self.store.take_in(event, self.project)
            self.store.save()

        @rule(pick=PICK)
        def undo(self, pick):
            self.reconciler.fetch()
            with suppress(TeamsheetError):
                self.work.take(undoing(self.work.history, 1 + pick % len(self.work.history.steps)))
            self.settle()

        @rule(roster=st.none() | ROSTERS)
        def restart(self, roster):
            self.project.webhooks.clear()
            self.serve(roster)

        @rule()
        def back_up(self):
            self.copies.append(shutil.copytree(self.folder, self.place / f"copy-{len(self.copies)}", symlinks=True))

        @precondition(lambda self: self.copies)
        @rule(pick=PICK)
        def put_a_copy_back(self, pick):
            if (copy := pick_from(self.copies, pick)) != self.folder:
                self.project.webhooks.clear()
                shutil.rmtree(self.folder)
                shutil.copytree(copy, self.folder, symlinks=True)
                self.serve()

        @precondition(lambda self: self.copies)
        @rule(pick=PICK)
        def serve_a_copy(self, pick):
            self.settle()
            self.project.webhooks.clear()
            left, project, self.folder = self.folder, self.project, pick_from(self.copies, pick)
            self.copies.append(left)
            before = dict(project.stored)
            self.serve()
            assert left == self.folder or (self.project is not project and project.stored == before)

        @rule()
        def fetch_with_an_empty_reply(self):
            unedited = {(id, annotation.version) for id, annotation in self.project.stored.items()}
            before = {seen.label for id, seen in self.store.seen.items() if (id, seen.version) in unedited}
            before &= self.work.history.labels.keys()
            self.project.lists_nothing = True
            with suppress(TeamsheetError):
                self.reconciler.fetch()
            self.project.lists_nothing = False
            assert before <= self.work.history.labels.keys()

        @rule()
        def put_in_step(self):
            self.settle()

        @invariant()
        def answers_are_kept_and_name_who_was_meant(self):
            history = self.work.history
            heard = self.heard.setdefault(self.state.record.mark, set())
            assert heard <= history.labels_ever.keys()
            heard |= history.labels_ever.keys()
            # One copy's roster may have dropped somebody whom another copy has labelled since.
            assert self.has_merged or not self.work.set_aside
            for label in history.labels.values():
                is_aside = label in self.work.set_aside
                named = history.players_ever[label.answer].role if is_aside else who(label.answer, self.work.roster)
                assert named == self.meant[label.time]

        @invariant()
        def labels_are_honoured_or_listed(self):
            labels, roster = self.work.labels, self.work.roster
            if roster.ids not in loops:
                loops[roster.ids] = Loop(original, roster, Settings(classifier="nearest"))
            loop = loops[roster.ids]
            loop.set_labels(labels)
            self.project.tracklets |= {part: part for part in sorted(loop.match.parts)}
            listed = {(conflict.tracklet, conflict.answer) for conflict in loop.conflicts()}
            answered = [label for label in labels if label.answer != SKIPPED]
            for label in answered:
                wholes = loop.match.splitter.ids.ancestors(label.tracklet)  # a part may have been joined again
                holder = next(each for each in (label.tracklet, *wholes) if each in loop.match.tracklets)
                shown = loop.prediction(holder).name
                is_settled = any(x.confirmed and (x.tracklet, x.answer) == (holder, shown) for x in answered)
                assert shown == label.answer or (label.tracklet, label.answer) in listed or is_settled
                strongest = max(
                    (x for x in answered if x.tracklet == label.tracklet), key=lambda x: (x.origin == "person", x.time)
                )
                assert shown == strongest.answer or holder != label.tracklet or label.tracklet in loop.match.split
            assert all((np.diff(track[:, 0]) > 0).all() for track in loop.tracks().values())
            assert not {label.tracklet for label in labels} & set(loop.suggest(50))

        def teardown(self):
            self.settle()
            history = self.work.history
            for key in list(history.labels_ever):
                if key not in history.labels:
                    last = max(n for n, step in enumerate(history.steps, 1) if key in {x.key for x in step.removed})
                    self.work.take(undoing(history, last))
                assert key in history.labels
                self.answers_are_kept_and_name_who_was_meant()

    run_state_machine_as_test(Work, settings=settings(max_examples=40, stateful_step_count=30))


def test_an_edit_whose_webhook_is_lost_outlasts_an_empty_reply(match, roster):
    match.adopt_roster(roster)
    state, project = MatchState.read(match), ProjectInMemory(match.tracklets.ids.tolist(), itertools.count(1000, 10))
    reconciler, made = Reconciler(project, LabelStore(state)), project.submit(1, "1", user=1)
    reconciler.fetch()
    project.update(made.id, "2", user=1)
    for project.lists_nothing in (True, False):
        reconciler.fetch()
    assert [label.answer for label in state.work.labels] == ["2"]


def test_a_late_webhook_does_not_hide_an_edit_that_an_empty_reply_left_out(match, roster):
    match.adopt_roster(roster)
    state, project = MatchState.read(match), ProjectInMemory(match.tracklets.ids.tolist(), itertools.count(1000, 10))
    reconciler, made = Reconciler(project, LabelStore(state)), project.submit(1, "1", user=1)
    project.update(made.id, "2", user=1)
    project.lists_nothing = True
    with pytest.raises(TeamsheetError, match="does not list all"):
        reconciler.fetch()
    project.lists_nothing = False
    reconciler.store.take_in([made], project)
    reconciler.fetch()
    assert [label.answer for label in state.work.labels] == ["2"]
