"""All shots' groups in one table, each with what its tracklets say together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from teamsheet.base.arrays import Bools, Floats, Ints, offsets_of, unit
from teamsheet.identity.association.grouping import SEED_SCORE_POWER, ShotGroups
from teamsheet.identity.features import HALF_WEIGHT_CROPS, TrackletFeatures


@dataclass(frozen=True, eq=False)
class Groups:
    """Every array has one row a group."""

    features: TrackletFeatures
    tracklet_embeddings: Floats
    members: sparse.csr_array
    """(group, tracklet) chances."""
    shots: Ints
    meetings: sparse.csr_array
    """(group, group): 1 if the two are on screen together."""

    @classmethod
    def of(cls, features: TrackletFeatures, embeddings: Floats, shots: Sequence[ShotGroups]) -> Groups:
        return cls(
            features,
            embeddings,
            _block_diagonal([shot.members for shot in shots]),
            np.repeat(np.arange(len(shots)), [shot.members.shape[0] for shot in shots]),
            _block_diagonal([shot.meetings for shot in shots]),
        )

    def mean(self, values: Floats) -> Floats:
        """Over each group's tracklets, by their clear crops."""
        means: Floats = self.shares @ values
        return means

    @cached_property
    def shares(self) -> sparse.csr_array:
        """(group, tracklet): the weights of `mean`."""
        members = self.members
        counts = members.data * self.features.clear_crops[members.indices]
        shares = counts / np.repeat(self._clear_crops, np.diff(members.indptr))
        return sparse.csr_array((shares, members.indices, members.indptr), members.shape)

    @cached_property
    def _clear_crops(self) -> Floats:
        counts: Floats = self.members @ self.features.clear_crops
        return counts

    @cached_property
    def of_tracklets(self) -> Ints:
        """Each tracklet's likeliest group."""
        pairs = self.members.tocoo()
        likeliest, order = np.zeros(len(self.features), np.int64), np.argsort(pairs.data)
        likeliest[pairs.col[order]] = pairs.row[order]
        return likeliest

    @cached_property
    def weights(self) -> Floats:
        return self._clear_crops / (self._clear_crops + HALF_WEIGHT_CROPS)

    @cached_property
    def embeddings(self) -> Floats:
        return unit(self.mean(self.tracklet_embeddings))

    @cached_property
    def kits(self) -> Floats:
        return self.mean(self.features.kits)

    @cached_property
    def company(self) -> Floats:
        return self.kits @ self.features.view_model.company

    @cached_property
    def spectators(self) -> Bools:
        return self.mean(self.features.spectators.astype(np.float32)) > 1 / 2

    @cached_property
    def person_scores(self) -> Floats:
        return self.mean(self.features.match.crops.mean_scores**SEED_SCORE_POWER)

    @cached_property
    def by_shot(self) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(self.shots), np.float32), (self.shots, np.arange(len(self.shots)))))

    @cached_property
    def numbers(self) -> tuple[Ints, Floats]:
        """The groups on which anything was read, and their (group, shirt number) log odds."""
        members = self.members[:, self.features.numbers.rows]
        rows = np.flatnonzero(np.diff(members.indptr))
        return rows, self.features.numbers.pooled(members[rows])

    def kit_log_odds(self, shares: Floats) -> Floats:
        """(group, person), for people who are made up of the groups with these (group, person) shares."""
        return self.features.view_model.kit_log_odds(shares.T @ self.kits, self.kits).T

    def same_kit(self, group: int) -> Floats:
        affinities: Floats = self.kits @ (self.features.view_model.affinity @ self.kits[group])
        return affinities


def _block_diagonal(blocks: Sequence[sparse.csr_array]) -> sparse.csr_array:
    """SciPy's own converts each block, which for hundreds of shots takes longer than a label may."""
    lefts = offsets_of([block.shape[1] for block in blocks])
    values = np.concatenate([block.data for block in blocks]).astype(np.float32)
    columns = np.concatenate([block.indices + left for block, left in zip(blocks, lefts, strict=False)])
    starts = offsets_of(np.concatenate([np.diff(block.indptr) for block in blocks]))
    return sparse.csr_array((values, columns, starts), (len(starts) - 1, lefts[-1]))
