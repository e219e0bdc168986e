"""What the screen and the project's card say, in plain words."""

from teamsheet.match import OTHER, Naming, Question, Roster
from teamsheet.match.counts import Counts

_PROBABLE = 0.5


def screen_note(question: Question, naming: Naming, roster: Roster, counts: Counts, is_done: bool) -> str:
    """A line for the prediction, one for the progress, and one more when it is time to stop."""
    read = f"Number {question.number} was read. " if question.number else ""
    review = f", {counts.to_review} to review" if counts.to_review else ""
    progress = f"Labels: {counts.labels}{review}. Found {counts.found} of {len(roster)}. {_estimate(naming)}"
    stop = "\nYou can stop: more labels would add little." if is_done else ""
    return f"{read}{_prediction(question, naming, roster)}\n{progress}{stop}"


def project_note(naming: Naming, counts: Counts, is_done: bool) -> str:
    """Label Studio's card counts the labelled tasks out of all tasks, which here says nothing about being finished."""
    advice = "Done: the other tasks need no label." if is_done else "Most tasks need no label."
    return f"{advice} {_estimate(naming)} Labels: {counts.labels}."


def _estimate(naming: Naming) -> str:
    return f"Named right: about {naming.summary.estimate:.0%}."


def _prediction(question: Question, naming: Naming, roster: Roster) -> str:
    row = naming.ids.tolist().index(question.tracklet)
    guess, confidence = str(naming.guesses[row]), naming.confidences[row]
    if naming.named[row]:
        return f"Probably {'not on the roster' if guess == OTHER else roster.answer_titles[guess]} ({confidence:.0%})."
    if question.newcomer >= _PROBABLE and guess not in naming.guesses[naming.named]:
        return "Probably somebody new."
    return "The model cannot tell."
