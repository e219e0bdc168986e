"""Whatever happens to webhooks, the folder converges on Label Studio's annotations and the rules for labels hold."""

import itertools
from datetime import UTC, datetime

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from teamsheet import MIXED, OTHER, Loop, Settings
from teamsheet.label_config import Annotation, Task, to_result
from teamsheet.match import SKIPPED
from teamsheet.ml_backend.ledger import Ledger
from teamsheet.ml_backend.reconcile import reconcile

ANSWERS = st.sampled_from(["1", "2", "7", OTHER, MIXED, SKIPPED])
PICK = st.integers(0, 99)


class Studio:
    """What `reconcile` asks of a project. A task has its tracklet's number."""

    def __init__(self, match):
        self.stored, self.replies_empty = {}, False
        self.tracklets = {tracklet: tracklet for tracklet in match.tracklets.ids[:5].tolist()}

    def annotations(self):
        return [] if self.replies_empty else list(self.stored.values())

    def task(self, id):
        annotations = [annotation for annotation in self.stored.values() if annotation.task == id]
        return Task(updated_at=datetime.now(UTC), annotations=annotations)


def test_no_label_is_lost_and_the_rules_hold(match, roster):
    loop, clock = Loop(match, roster, Settings(classifier="nearest")), itertools.count(1000)

    class Work(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            match.write_labels([])
            self.studio, self.ledger, self.webhooks = Studio(match), Ledger(match, roster), []

        def store(self, id, task, answer, created=None, bulk=False):
            now = datetime.fromtimestamp(next(clock), UTC)
            origin = {"parent_prediction": 1} if bulk else {"lead_time": 2}
            self.studio.stored[id] = Annotation(
                id=id,
                task=task,
                result=to_result(answer),
                was_cancelled=answer == SKIPPED,
                created_at=created or now,
                updated_at=now,
                **origin,
            )
            self.webhooks.append(self.studio.stored[id])

        @rule(pick=PICK, answer=ANSWERS, bulk=st.booleans())
        def label(self, pick, answer, bulk):
            self.store(next(clock), list(self.studio.tracklets)[pick % len(self.studio.tracklets)], answer, bulk=bulk)

        @precondition(lambda self: self.studio.stored)
        @rule(pick=PICK, answer=st.none() | ANSWERS)
        def edit_or_delete(self, pick, answer):
            old = list(self.studio.stored.values())[pick % len(self.studio.stored)]
            if answer:
                self.store(old.id, old.task, answer, old.created_at)
            else:
                self.webhooks.append(self.studio.stored.pop(old.id).id)

        @precondition(lambda self: self.webhooks)
        @rule(pick=PICK, fate=st.sampled_from(["arrives", "arrives", "repeats", "is lost"]))
        def webhook(self, pick, fate):
            event = (
                self.webhooks[pick % len(self.webhooks)]
                if fate == "repeats"
                else self.webhooks.pop(pick % len(self.webhooks))
            )
            if fate != "is lost":
                self.ledger.delete([event]) if isinstance(event, int) else self.ledger.record(
                    [event], self.studio.tracklets
                )
                self.ledger.save()

        @rule()
        def restart(self):
            self.ledger = Ledger(match, roster)

        @rule()
        def reconcile_with_an_empty_reply(self):
            before = {label for label in match.read_labels() if label.annotation in self.studio.stored}
            self.studio.replies_empty = True
            reconcile(self.studio, self.ledger)
            self.studio.replies_empty = False
            assert before == set(match.read_labels())

        @rule()
        def reconcile(self):
            reconcile(self.studio, self.ledger)
            truth = {
                (a.id, a.task, a.answer, "bulk" if a.is_bulk_accept else "person") for a in self.studio.stored.values()
            }
            assert {(x.annotation, x.tracklet, x.answer, x.origin) for x in match.read_labels()} == truth

        @invariant()
        def labels_are_honoured_or_listed(self):
            labels = match.read_labels()
            loop.set_labels(labels)
            self.studio.tracklets |= {part: part for part in sorted(loop.match.parts)}
            listed = {(conflict.tracklet, conflict.answer) for conflict in loop.conflicts()}
            answered = [label for label in labels if label.answer != SKIPPED]
            for label in answered:
                shown = label.tracklet in loop.match.tracklets and loop.prediction(label.tracklet).name
                assert shown == label.answer or (label.tracklet, label.answer) in listed
                strongest = max(
                    (x for x in answered if x.tracklet == label.tracklet), key=lambda x: (x.origin == "person", x.time)
                )
                assert shown in (False, strongest.answer) or label.tracklet in loop.match.split
            assert all((np.diff(track[:, 0]) > 0).all() for track in loop.tracks().values())
            assert not {label.tracklet for label in labels} & set(loop.suggest(50))

        def teardown(self):
            self.reconcile()

    run_state_machine_as_test(Work, settings=settings(max_examples=25, stateful_step_count=25))
