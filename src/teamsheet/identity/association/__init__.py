"""From scores to identities, with nobody in two places. Each method is one file, and one line here."""

from collections.abc import Callable

from teamsheet.identity.association.iterative import associate_iteratively
from teamsheet.identity.association.joint import associate_jointly
from teamsheet.identity.association.rnmf import associate_by_rnmf
from teamsheet.identity.evidence import Belief, Evidence, Examples
from teamsheet.identity.features import TrackletFeatures

ASSOCIATIONS: dict[str, Callable[[TrackletFeatures, Evidence, Examples], Belief]] = {
    "joint": associate_jointly,
    "iterative": associate_iteratively,
    "rnmf": associate_by_rnmf,
}
