"""What the screen and the project's card say, in plain words."""

from dataclasses import dataclass

from teamsheet.match import OTHER, Naming, Question, Roster
from teamsheet.match.counts import Counts

_PROBABLE, _ALMOST_ALL = 0.5, 0.99


@dataclass(frozen=True, eq=False)
class Standing:
    """How far labelling and preprocessing have come."""

    naming: Naming
    counts: Counts
    is_done: bool
    preprocessed: float = 1

    def screen_note(self, question: Question, roster: Roster) -> str:
        """A line for the prediction, one for the progress, and one more if preprocessing goes on or he can stop."""
        read, counts = f"Number {question.number} was read. " if question.number else "", self.counts
        review = f", {counts.to_review} to review" if counts.to_review else ""
        progress = f"Labels: {counts.labels}{review}. Found {counts.found} of {len(roster)}. {self._estimate}"
        last = self._unfinished or "You can stop: more labels would add little." * self.is_done
        return f"{read}{_prediction(question, self.naming, roster)}\n{progress}\n{last}".rstrip()

    def project_note(self) -> str:
        """Label Studio's card counts the labelled tasks out of all tasks, which says nothing about being finished."""
        advice = "Done: the other tasks need no label." if self.is_done else "Most tasks need no label."
        return f"{self._unfinished or advice} {self._estimate} Labels: {self.counts.labels}."

    @property
    def _estimate(self) -> str:
        return f"Named right: about {self.naming.summary.estimate:.0%}."

    @property
    def _unfinished(self) -> str:
        pause = " You can pause until there is more." * self.is_done
        share = min(max(self.preprocessed, 1 - _ALMOST_ALL), _ALMOST_ALL)
        return f"{share:.0%} of the match is preprocessed.{pause}" if self.preprocessed < 1 else ""


def _prediction(question: Question, naming: Naming, roster: Roster) -> str:
    row = naming.ids.tolist().index(question.tracklet)
    guess, confidence = str(naming.guesses[row]), naming.confidences[row]
    if naming.named[row]:
        return f"Probably {'not on the roster' if guess == OTHER else roster.answer_titles[guess]} ({confidence:.0%})."
    if question.newcomer >= _PROBABLE and guess not in naming.guesses[naming.named]:
        return "Probably somebody new."
    return "The model cannot tell."
