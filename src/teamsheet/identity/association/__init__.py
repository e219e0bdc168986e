"""From scores to identities, with nobody in two places. Each method is one file, and one line here."""

from collections.abc import Callable

from teamsheet.identity.association.iterative import associate_iteratively
from teamsheet.identity.association.joint import JointAssociation
from teamsheet.identity.association.rnmf import associate_by_rnmf
from teamsheet.identity.evidence import Belief, Evidence, Examples
from teamsheet.identity.features import TrackletFeatures

Association = Callable[[TrackletFeatures, Evidence, Examples], Belief]
"""Its result must not depend on earlier calls."""

ASSOCIATIONS: dict[str, Callable[[], Association]] = {
    "joint": JointAssociation,
    "iterative": lambda: associate_iteratively,
    "rnmf": lambda: associate_by_rnmf,
}
"""Each makes an association, once for a match."""
