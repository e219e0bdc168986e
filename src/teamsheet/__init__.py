"""Name every player in a match video from a handful of labels."""

from typing import TYPE_CHECKING, Any

from teamsheet.base.errors import TeamsheetError
from teamsheet.match import MIXED, OTHER, SEVERAL, Match, Roster, Settings

if TYPE_CHECKING:
    from teamsheet.identity import Loop

__all__ = ["MIXED", "OTHER", "SEVERAL", "Loop", "Match", "Roster", "Settings", "TeamsheetError"]


def __getattr__(name: str) -> Any:
    """Import `Loop` on first use: it brings in torch, which `status` and `export` do without."""
    if name == "Loop":
        from teamsheet.identity import Loop

        return Loop
    raise AttributeError(f"module 'teamsheet' has no attribute {name!r}")
