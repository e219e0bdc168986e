"""Undoing a step of the history. An undo is recorded as a new step."""

from dataclasses import replace

from teamsheet.base.errors import TeamsheetError
from teamsheet.match.computed.shots import Shot
from teamsheet.match.work.history import History, Step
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
    shots = _shots_without(history, number)
    if not (added or removed or corrected or uncorrected) and roster == history.roster and shots == history.shots:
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
    )


def _shots_without(history: History, number: int) -> tuple[Shot, ...]:
    """The corrections to the shots as they were before the step, and then those that later steps made."""
    after = history.steps[number - 1].shots
    if after is None:
        return history.shots
    before = History(history.steps[: number - 1]).shots
    kept = tuple(shot for shot in before if shot in history.shots or shot not in after)
    return (*kept, *(shot for shot in history.shots if shot not in after and shot not in kept))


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
