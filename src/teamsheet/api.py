"""The public `Match`, which adds all that the commands do to a match folder. Heavy modules load when first needed."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NoReturn, Self

from numpy.typing import ArrayLike
from pydantic import InstanceOf

from teamsheet import match as stored
from teamsheet.base.arrays import Floats, Picture
from teamsheet.base.checking import checked
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, silently
from teamsheet.base.times import Range, parse_range, parse_time
from teamsheet.match import Roster, Settings
from teamsheet.match.folder import read_history
from teamsheet.match.plugins import NO_PLUGINS, Embed, Plugins
from teamsheet.match.tracklet import Tracklet, describe_tracklets
from teamsheet.match.work.roster_changes import revise

if TYPE_CHECKING:
    import pyarrow

    from teamsheet.detection.student.scoring import Scores
    from teamsheet.evaluation.curve import Evaluation
    from teamsheet.identity import Loop
    from teamsheet.workflows.calibrating import Calibrated
    from teamsheet.workflows.history import Entry
    from teamsheet.workflows.reviewing import Sighting
    from teamsheet.workflows.serving import Serving

File = Path | str
Ranges = Sequence[Range | str]
"""Each is a start and an end in seconds, or text such as "3:10-50:00"."""


@dataclass(frozen=True)
class Server:
    """A match that is being served."""

    url: str
    email: str | None
    password: str | None
    """The login of the embedded Label Studio."""
    _serving: "Serving"

    def wait(self) -> NoReturn:
        """Block until Ctrl-C."""
        self._serving.wait()


@dataclass(frozen=True, eq=False)
class Match(stored.Match):
    """A preprocessed match. Each method does what the command of that name does."""

    @classmethod
    @checked
    def open(cls, folder: File) -> Self:
        return super().open(folder)

    @classmethod
    @checked
    def preprocess(
        cls,
        videos: File | Sequence[File],
        folder: File | None = None,
        *,
        settings: InstanceOf[Settings] | None = None,
        detections: File | None = None,
        scheduler: str | None = None,
        progress: Progress = silently,
    ) -> Self:
        """Make the match folder, or finish it. Without `settings`, an existing folder keeps its own."""
        from teamsheet.readers.season import default_name
        from teamsheet.workflows.preparing import Job, open_executor, prepare

        paths = [Path(videos)] if isinstance(videos, Path | str) else list(map(Path, videos))
        if not paths:
            raise TeamsheetError("Give at least one video.")
        job = Job(paths, Path(folder or default_name(paths[0])), lambda own: settings or own, _path(detections))
        with open_executor(scheduler, progress) as executor:
            return cls.open(prepare(job, executor, progress).folder)

    def list_tracklets(self) -> list[Tracklet]:
        """With the parts of those that the folder's labels split."""
        return describe_tracklets(self.with_parts(self.read_work().parts))

    @checked
    def read_crops(self, tracklets: Sequence[int] | None = None) -> Iterator[tuple[int, list[Picture]]]:
        """Each tracklet's id and RGB crops, in one pass over the video. Ids may be of parts. The default is all."""
        from teamsheet.workflows.crops import read_crops

        return read_crops(self, [each.id for each in self.list_tracklets()] if tracklets is None else tracklets)

    @checked
    def embed(self, function: Embed, progress: Progress = silently) -> Floats:
        """Run a function from crops to rows on all crops. Give the result to `Plugins`, to compute it only once."""
        from teamsheet.workflows.crops import embed

        return embed(self, function, progress)

    @checked
    def loop(
        self,
        roster: InstanceOf[Roster] | None = None,
        *,
        settings: InstanceOf[Settings] | None = None,
        plugins: InstanceOf[Plugins] = NO_PLUGINS,
    ) -> "Loop":
        """A Loop that starts from the folder's labels. Players who are on the folder's roster keep their ids."""
        from teamsheet.identity import Loop
        from teamsheet.workflows.crops import with_embeddings
        from teamsheet.workflows.syncing import up_to_date

        work = up_to_date(self).work
        if (wanted := revise(roster, work.history) if roster else work.roster) is None:
            raise TeamsheetError(f"{self.folder} has no roster yet. Give one, such as Roster.read('roster.csv').")
        loop = Loop(self._afresh(), wanted, settings, with_embeddings(plugins, self))
        loop.set_labels(work.labels)
        return loop

    def save(self, loop: "Loop") -> None:
        """Store the loop's roster, labels and names. Labels that others have given meanwhile are kept."""
        from teamsheet.workflows.saving import save_loop

        save_loop(self, _a_loop(loop))

    def table(self, loop: "Loop | None" = None, *, min_confidence: float = 0) -> "pyarrow.Table":
        """The rows of the CSV export, with the loop's names or else the folder's."""
        from teamsheet.export.parquet import as_table
        from teamsheet.workflows.exporting import Selection, gather
        from teamsheet.workflows.metres import calibration_of
        from teamsheet.workflows.naming import Named
        from teamsheet.workflows.syncing import up_to_date

        if loop is None:
            named = Named.of(self._afresh(), up_to_date(self).work)
        else:
            named = Named(_a_loop(loop).match, loop.roster, loop.naming, tuple(read_history(self.folder).corrections))
        return as_table(gather(named, Selection(min_confidence=min_confidence), calibration_of(self._afresh())))

    @checked
    def export(
        self,
        format: str = "csv",
        out: File | None = None,
        *,
        players: Sequence[str] = (),
        ranges: Ranges = (),
        min_confidence: float = 0,
        images: bool = False,
        every: int | None = None,
        val: float | None = None,
        split_by: Literal["shot", "time"] = "shot",
        with_map: bool = False,
        videos: Sequence[File] = (),
        force: bool = False,
        progress: Progress = silently,
    ) -> Path:
        """Returns the file or folder that was written."""
        from teamsheet.workflows.exporting import DataSetOptions, ExportOptions, Selection, export

        selection, data_set = (
            Selection(players, _ranges(ranges), min_confidence),
            DataSetOptions(images, every, val, split_by),
        )
        options = ExportOptions(selection, list(map(Path, videos)), force, data_set, with_map)
        return export(self._afresh(), format.lower(), _path(out), options, progress)[1]

    @checked
    def import_file(self, file: File, *, force: bool = False) -> str:
        """Take in an edited export. Returns what was changed, in words."""
        from teamsheet.workflows.importing import import_file

        return import_file(self._afresh(), Path(file), force)

    @checked
    def edit(self, ranges: Ranges, *, players: Sequence[str] = ()) -> str:
        """While the match is served: make a video task for correcting boxes, and return its URL."""
        from teamsheet.workflows.editing import edit_boxes
        from teamsheet.workflows.exporting import Selection

        return edit_boxes(self._afresh(), Selection(players, _ranges(ranges)))

    @checked
    def calibrate(
        self,
        pitch: File | None = None,
        *,
        landmarks: File,
        size: tuple[float, float] | None = None,
        progress: Progress = silently,
    ) -> "Calibrated":
        """From a file of landmarks. `pitch` is a name or a file; by default, the match's own."""
        from teamsheet.workflows.calibrating import calibrate_from_file, choose_pitch

        match = self._afresh()
        return calibrate_from_file(match, choose_pitch(match, pitch, size), Path(landmarks), progress)

    def to_pitch(self, frame: int, points: ArrayLike) -> Floats:
        """From (n, 2) pixels on this frame to (n, 2) metres. NaN where they are not known."""
        from teamsheet.workflows.metres import to_pitch

        return to_pitch(self, frame, points)

    @checked
    def serve(
        self,
        roster: InstanceOf[Roster] | None = None,
        *,
        plugins: InstanceOf[Plugins] = NO_PLUGINS,
        port: int = 0,
        share: bool = False,
        media_root: File | None = None,
        backend_url: str | None = None,
        public_url: str | None = None,
        progress: Progress = silently,
    ) -> AbstractContextManager[Server]:
        """Serve the match for the length of a `with` block. Port 0 is any free one."""
        from teamsheet.workflows.rosters import GivenRoster
        from teamsheet.workflows.serving import Method, ServerTarget, serve

        @contextmanager
        def running() -> Iterator[Server]:
            rosters, method = [GivenRoster(roster)] if roster else [], Method(plugins=plugins)
            with (
                ServerTarget.choose(port, _path(media_root), backend_url, share, public_url) as target,
                serve([self.folder], rosters, target, method, progress, say=lambda _: None) as serving,
            ):
                email, password = (login.email, login.password) if (login := serving.login) else (None, None)
                yield Server(serving.matches[0].record.link, email, password, serving)

        return running()

    @checked
    def status(self) -> dict[str, Any]:
        from teamsheet.workflows.status import status

        return status(self._afresh())

    @checked
    def sync(self) -> None:
        from teamsheet.workflows.syncing import sync

        sync(self._afresh())

    @checked
    def history(self) -> "list[Entry]":
        from teamsheet.workflows.history import describe_history
        from teamsheet.workflows.syncing import up_to_date

        return list(describe_history(self, up_to_date(self).work.history))

    @checked
    def undo(self, step: int | None = None) -> None:
        from teamsheet.workflows.syncing import undo

        undo(self, step)

    @checked
    def report(self, out: File | None = None, *, force: bool = False) -> Path:
        from teamsheet.workflows.reviewing import report

        return report(self._afresh(), _path(out), force)

    @checked
    def find(self, time: float | str, player: str | None = None) -> "list[Sighting]":
        """`time` is seconds, or text such as "12:31"."""
        from teamsheet.workflows.reviewing import find

        return find(self._afresh(), parse_time(time) if isinstance(time, str) else time, player)

    @checked
    def evaluate(
        self,
        truth: File,
        roster: InstanceOf[Roster] | None = None,
        *,
        budgets: Sequence[float] = (0.5, 1, 2, 3),
        seeds: int = 1,
        settings: InstanceOf[Settings] | None = None,
        plugins: InstanceOf[Plugins] = NO_PLUGINS,
    ) -> "Evaluation":
        """Score a simulated annotator's names at these numbers of labels a person. The folder's labels play no part."""
        from teamsheet.evaluation.curve import Trial, evaluate
        from teamsheet.evaluation.truth import Truth
        from teamsheet.workflows.crops import with_embeddings

        manifest = self.manifest
        true = Truth.read(Path(truth), manifest.frames, roster, (manifest.width, manifest.height))
        trial = Trial(budgets, seeds, plugins=with_embeddings(plugins, self))
        return evaluate(self, true, settings or manifest.settings, trial)

    @checked
    def refine(self, epochs: int | None = None, progress: Progress = silently) -> list[float]:
        """Returns each epoch's loss."""
        from teamsheet.workflows.refining import refine

        settings = self.manifest.settings
        return refine(self._afresh(), settings.changed(None, {"epochs": epochs or settings.epochs}), progress)

    def _afresh(self) -> Self:
        """The shots may have been corrected, or the settings changed, since this was opened."""
        return self.open(self.folder)


@checked
def train_detector(
    data: File, out: File = "detector", steps: int | None = None, progress: Progress = silently
) -> "Scores":
    """Train the small detector on a data set in the YOLO layout, and score it."""
    from teamsheet.detection.student import from_dataset

    return from_dataset.train_detector(Path(data), Path(out), steps or from_dataset.STEPS, progress)


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)


def _ranges(ranges: Ranges) -> list[Range]:
    return [parse_range(each) if isinstance(each, str) else each for each in ranges]


def _a_loop(loop: object) -> "Loop":
    from teamsheet.identity import Loop

    if not isinstance(loop, Loop):
        raise TeamsheetError(f"Expected a Loop, as from `match.loop()`, not {loop!r:.80}.")
    return loop
