"""Retraining a served match's loop, and storing the names that result."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from teamsheet.base.files import new_token
from teamsheet.identity import Loop
from teamsheet.match import Label, Naming, Tracklets
from teamsheet.ml_backend.project.match_state import MatchState
from teamsheet.ml_backend.server.publisher import DrawParts


@dataclass(frozen=True, eq=False)
class Trained:
    """The result of one retrain. It never changes, so any thread may read it without a lock."""

    labels: tuple[Label, ...]
    tracklets: Tracklets
    naming: Naming
    version: str
    """Label Studio asks for a new prediction only when this changes."""


class Retrainer:
    """One thread at a time may use it. Its `loop` and `draw_parts` are replaced when the match or roster changes."""

    def __init__(self, state: MatchState, loop: Loop, draw_parts: DrawParts) -> None:
        self._state, self.loop, self.draw_parts = state, loop, draw_parts
        self._thread = ThreadPoolExecutor(1)
        """All retraining runs on this one thread, because every thread that retrained would keep memory of its own."""
        stored = state.match.read_naming(state.work)
        self._stored_digest = stored.summary.digest if stored and not loop.plugins.changes_names else None

    def assess(self, before: Sequence[Label], accepted: Sequence[Label]) -> list[Label]:
        self.loop.set_labels(before)
        return self._thread.submit(self.loop.assess, accepted).result()

    def retrain(self) -> Trained:
        """Compute the naming for the current labels, and store it in the match folder.

        A stored naming of the same labels is kept, since it may come from `refine`.
        """
        loop, labels = self.loop, self._state.work.labels
        loop.set_labels(labels)
        training = self._thread.submit(lambda: loop.naming)
        try:
            self.draw_parts(loop.match, sorted(loop.match.parts))  # in parallel with the training
        finally:
            naming = training.result()
        if self._stored_digest != naming.summary.digest:
            self._state.match.write_naming(naming)
            self._stored_digest = naming.summary.digest
        return Trained(labels, loop.match.tracklets, naming, f"live-{new_token()}")
