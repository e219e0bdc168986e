"""Labels to names: the Transformer, association and the next questions."""

from teamsheet.identity.loop import Loop

__all__ = ["Loop"]
