"""Undoing a step of the history. An undo is recorded as a new step."""

from dataclasses import replace

from teamsheet.base.errors import TeamsheetError
from teamsheet.match.work.history import History, Step
from teamsheet.match.work.landmarks import Landmark
from teamsheet.match.work.roster import Roster


def undoing(history: History, number: int | None = None) -> Step:
    """Return a step that undoes the step with this number, by default the last. Later steps keep their effect."""
    total = len(history.steps)
    number = total if number is None else number
    if not total:
        raise TeamsheetError("There is nothing to undo: the history is empty.")
    if not 1 <= number <= total:
        raise TeamsheetError(f"There is no step {number}. The history has steps 1 to {total}.")
    step = history.steps[number - 1]
    restored = set(step.removed)
    present = (history.labels[label.key] for label in step.added if label.key in history.labels)
    removed = tuple(label for label in present if label not in restored)
    added = tuple(label for label in step.removed if history.labels.get(label.key) != label)

    leaving = {label.key for label in removed}
    answers = {label.answer for label in (*added, *(x for key, x in history.labels.items() if key not in leaving))}
    uncorrected = tuple(each for each in step.corrected if each in history.corrections)
    corrected = tuple(each for each in step.uncorrected if each not in history.corrections)
    answers |= {each.player for each in (*corrected, *history.corrections) if each not in uncorrected}
    roster = _with_players(_roster_before(history, number), history, answers)
    earlier = History(history.steps[: number - 1] if step.shots is not None or step.landmarks is not None else ())
    shots, landmarks = _without(earlier.shots, step.shots, history.shots), _landmarks_without(earlier, step, history)
    pitch = earlier.pitch if step.pitch and step.pitch == history.pitch else None
    is_same = (roster, shots, landmarks) == (history.roster, history.shots, history.landmarks)
    if is_same and not (added or removed or corrected or uncorrected or pitch):
        raise TeamsheetError(_why_not(history, number))
    return Step(
        kind="undo",
        undoes=step.id,
        removed=removed,
        added=added,
        corrected=corrected,
        uncorrected=uncorrected,
        roster=None if roster == history.roster else roster,
        shots=None if shots == history.shots else shots,
        pitch=pitch,
        landmarks=None if landmarks == history.landmarks else landmarks,
    )


def _without[Item](before: tuple[Item, ...], after: tuple[Item, ...] | None, now: tuple[Item, ...]) -> tuple[Item, ...]:
    """A list as it was before a step changed it to `after`, and then what later steps have added."""
    if after is None:
        return now
    kept = tuple(item for item in before if item in now or item not in after)
    return (*kept, *(item for item in now if item not in after and item not in kept))


def _landmarks_without(earlier: History, step: Step, history: History) -> tuple[Landmark, ...]:
    """A frame whose landmarks a later step has changed again stays as it is."""
    changed_since = {each.frame for each in set(history.landmarks) ^ set(step.landmarks or ())}
    before = tuple(each for each in earlier.landmarks if each.frame not in changed_since)
    after = None if step.landmarks is None else tuple(x for x in step.landmarks if x.frame not in changed_since)
    return _without(before, after, history.landmarks)


def _roster_before(history: History, number: int) -> Roster | None:
    """The roster after the undo. It is the current roster, unless the undone step is the one that set it."""
    step = history.steps[number - 1]
    if step.roster is None or step.roster != history.roster:
        return history.roster
    return History(history.steps[: number - 1]).roster or history.roster


def _with_players(roster: Roster | None, history: History, answers: set[str]) -> Roster | None:
    """Return the roster with any missing players added back whose ids are in `answers`."""
    if roster is None:
        return None
    absent = [player for id, player in history.players_ever.items() if id in answers and id not in roster.ids]
    return replace(roster, players=(*roster.players, *absent)) if absent else roster


def _why_not(history: History, number: int) -> str:
    if history.steps[number - 1].kind != "roster":
        return f"Step {number} has been taken back or overruled already. See `teamsheet history`."
    if history.steps[number - 1].roster != history.roster:
        return f"The roster has changed again since step {number}. Undo the later change first."
    if History(history.steps[: number - 1]).roster is None:
        return f"Step {number} gave the match its first roster. Give `teamsheet serve` another with --roster."
    return f"The players whom step {number} added have labels. Undo or delete those first."
