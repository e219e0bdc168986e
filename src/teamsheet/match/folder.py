"""Opening a match folder, to read what preprocessing found and to read and change the user's work."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from teamsheet.base.arrays import Floats, Ints, spread
from teamsheet.base.errors import TeamsheetError
from teamsheet.match import layout
from teamsheet.match.computed.ball import Ball
from teamsheet.match.computed.coverage import Coverage
from teamsheet.match.computed.pictures import picture_scores
from teamsheet.match.computed.shots import Shots
from teamsheet.match.computed.splits import EarlySplits, Reordered, Splitter
from teamsheet.match.computed.timeline import Timeline
from teamsheet.match.computed.tracklets import Crops, Tracklets
from teamsheet.match.naming import Naming
from teamsheet.match.settings import NamingSettings, Settings
from teamsheet.match.storage.locking import FolderBusyError, locked
from teamsheet.match.storage.manifest import Manifest
from teamsheet.match.storage.migration import is_outdated, open_stored, read_stored
from teamsheet.match.work.current import Work
from teamsheet.match.work.history import History, from_lines
from teamsheet.match.work.labels import Anchor, Label, digest
from teamsheet.match.work.roster import Roster
from teamsheet.match.work.roster_changes import revise

ANCHORS = 5
"""How many of its tracklet's boxes a label stores. They are enough to find the person again if preprocessing later cuts
that tracklet into a few shorter ones."""


def read_history(folder: Path) -> History:
    path = folder / layout.HISTORY
    return History(from_lines(read_stored(folder, layout.HISTORY) or b"", path), [path])


@dataclass(frozen=True, eq=False)
class Match:
    """A preprocessed match, or an early edition of one. Its arrays are read on first use."""

    folder: Path
    manifest: Manifest
    parts: frozenset[int] = frozenset()
    """The ids of the parts of split tracklets that `tracklets` includes in addition to the whole tracklets."""
    own_features: Floats | None = field(default=None, repr=False)
    """A user's embeddings of the whole tracklets' crops, which `features` then gives. Splits never depend on them."""

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        if is_outdated(Path(folder)):
            with suppress(OSError, FolderBusyError), locked(Path(folder)):
                pass  # taking the lock migrates it; a folder that cannot be written is read as it is
        manifest = Manifest.read(Path(folder))
        if not manifest.has_tracklets:
            raise TeamsheetError(f"Preprocessing of {folder} is unfinished. Run the same command to resume.")
        return cls(Path(folder), manifest)

    @property
    def name(self) -> str:
        """The folder's name, as text on one line. Users choose it, while many videos are called video.mp4."""
        return " ".join(self.folder.resolve().name.removesuffix(".match").encode(errors="replace").decode().split())

    @property
    def computed(self) -> Path:
        """The folder with the arrays. Each early edition has its own, so that no reader gets parts of two."""
        return self.folder if self.manifest.complete else self.folder / layout.CHUNKS / self.manifest.edition

    @property
    def working_copy(self) -> Path:
        return self.computed / layout.MEDIA / layout.VIDEO

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage() if self.manifest.complete else Coverage.of(self.timeline, self.manifest.settings.ranges)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.load(self.computed / layout.TIMELINE)

    @cached_property
    def shots(self) -> Shots:
        """With the user's corrections."""
        return self.found_shots.corrected(read_history(self.folder).shots)

    @cached_property
    def found_shots(self) -> Shots:
        return Shots.load(open_stored(self.computed, layout.SHOTS))

    @cached_property
    def tracklets(self) -> Tracklets:
        return Tracklets.load(self.computed / layout.TRACKLETS)

    @cached_property
    def crops(self) -> Crops:
        return Crops.load(open_stored(self.computed, layout.CROPS))

    @cached_property
    def picture_scores(self) -> Floats:
        return picture_scores(self.tracklets, self.crops, self.manifest.height)

    @cached_property
    def features(self) -> Floats | Reordered:
        """One row for each crop, memory-mapped."""
        return self._stored_features if self.own_features is None else self.own_features

    @cached_property
    def _stored_features(self) -> Floats:
        features: Floats = np.load(self.computed / layout.FEATURES, mmap_mode="r", allow_pickle=False)
        return features

    @cached_property
    def masks(self) -> Ints | Reordered | None:
        """One packed mask for each box, memory-mapped. None unless masks were asked for."""
        path = self.computed / layout.MASKS
        return np.load(path, mmap_mode="r", allow_pickle=False) if self.manifest.settings.masks else None

    @cached_property
    def ball(self) -> Ball | None:
        return Ball.load(self.computed / layout.BALL) if self.manifest.settings.ball else None

    @cached_property
    def splitter(self) -> Splitter:
        manifest, features = self.manifest, np.asarray(self._stored_features)
        early = EarlySplits(self.folder / layout.SPLITS, not manifest.complete) if manifest.early else None
        return Splitter(manifest.tracklet_ids, self.tracklets, self.crops, features, early)

    @cached_property
    def split(self) -> list[int]:
        """The ids of the tracklets that were split to give `parts`."""
        return sorted({self.splitter.ids.ancestors(part)[0] for part in self.parts})

    def with_parts(self, tracklets: Iterable[int]) -> Match:
        """Return a view of the match with all whole tracklets and exactly those parts whose ids are in `tracklets`."""
        first_part = self.manifest.tracklet_ids.first_part
        parts = frozenset(int(tracklet) for tracklet in tracklets if tracklet >= first_part)
        if parts == self.parts:
            return self
        split = replace(self, parts=parts)
        seen, crops, box_rows, crop_rows = self.splitter.with_parts(parts)
        masks = split.masks
        vars(split).update(  # fill the cached properties, so that they are not read from disk
            tracklets=seen,
            crops=crops,
            features=Reordered(self.splitter.features if self.own_features is None else self.own_features, crop_rows),
            masks=Reordered(masks, box_rows) if isinstance(masks, np.ndarray) else None,
            splitter=self.splitter,
            timeline=self.timeline,
            shots=self.shots,
        )
        return split

    def with_features(self, features: Floats) -> Match:
        """Return a view of the whole tracklets with these features, one row for each crop."""
        crops = len(self.splitter.crops.frames)
        if features.ndim != 2 or len(features) != crops or not features.size or not np.isfinite(features).all():
            raise TeamsheetError(
                f"The embeddings must be {crops} rows of finite numbers, one for each crop, as `match.embed` gives. "
                f"Their shape is {features.shape}."
            )
        return replace(self, parts=frozenset(), own_features=features)

    def boxes(self, tracklet: int) -> Floats:
        """The boxes of a tracklet or of a part of one, as rows of frame, left, top, width, height."""
        return self.splitter.boxes(tracklet)

    def anchors(self, tracklet: int) -> tuple[Anchor, ...]:
        boxes = self.boxes(tracklet)
        rows = boxes[np.unique(spread(len(boxes), ANCHORS))].round(1).tolist()
        return tuple((int(frame), left, top, width, height) for frame, left, top, width, height in rows)

    def with_naming_settings(self, settings: Settings) -> Match:
        """Store the naming settings from `settings`. The preprocessing settings stay as they are."""
        naming = {key: getattr(settings, key) for key in NamingSettings.model_fields}
        changed = self.manifest.model_copy(update={"settings": self.manifest.settings.changed(None, naming)})
        if changed != self.manifest:
            (self.folder / layout.NAMING).unlink(missing_ok=True)
            changed.write(self.folder)
        return Match(self.folder, changed)

    def read_work(self) -> Work:
        return Work(read_history(self.folder), self.splitter)

    def read_labels(self) -> list[Label]:
        return list(self.read_work().labels)

    def write_labels(self, labels: Iterable[Label]) -> None:
        """Replace all labels with these, as one step of the history."""
        with locked(self.folder):
            work, wanted = self.read_work(), dict.fromkeys(labels)
            if wanted and work.roster is None:
                raise TeamsheetError(
                    f"{self.folder} has no roster to say who these are. `match.save(loop)` stores both."
                )
            present = set(work.labels)
            added = [label for label in wanted if label not in present]
            removed = [place for place, label in work.placed.items() if label not in wanted]
            work.change("label" if added else "delete", added, removed)

    def read_roster(self) -> Roster | None:
        return read_history(self.folder).roster

    def adopt_roster(self, roster: Roster) -> Roster:
        """Set the match's roster, as a step of the history. Known players keep their ids."""
        with locked(self.folder):
            history = read_history(self.folder)
            history.set_roster(roster := revise(roster, history))
        return roster

    def digest(self, labels: Iterable[Label], roster: Roster) -> str:
        """A hash of all that the names depend on. Replays matter only to a roster that says who is on or off."""
        shots = self.shots.rows() if roster.has_times else []
        replays = [(shot.first, shot.last) for shot in shots if shot.replay]
        return digest(labels, roster, replays if self.manifest.complete else [*replays, self.manifest.edition])

    def read_naming(self, work: Work | None = None) -> Naming | None:
        """The stored naming, unless the labels or the roster have changed since."""
        work, stored = work or self.read_work(), read_stored(self.folder, layout.NAMING)
        if work.roster is None or stored is None:
            return None
        naming = Naming.load(stored)
        return naming if naming.summary.digest == self.digest(work.labels, work.roster) else None

    def write_naming(self, naming: Naming) -> None:
        naming.save(self.folder / layout.NAMING)
