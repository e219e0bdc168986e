"""Opening a stretch of a served match in Label Studio, as a video task whose boxes can be corrected."""

from dataclasses import replace

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, silently
from teamsheet.base.times import clock
from teamsheet.export import label_studio
from teamsheet.match import Match, layout
from teamsheet.match.storage.locking import is_locked
from teamsheet.ml_backend.project.record import Serving
from teamsheet.workflows.exporting import Selection, gather, keep_for_import
from teamsheet.workflows.naming import Named
from teamsheet.workflows.syncing import ask_backend, up_to_date


def edit_boxes(match: Match, selection: Selection, progress: Progress = silently) -> str:
    """Returns the task's URL. The backend takes in whatever is submitted there."""
    if not (is_locked(match.folder) and Serving.read(match.folder)):
        raise TeamsheetError(f"{match.folder} is not being served. Start `teamsheet serve` in another terminal first.")
    state = up_to_date(match, progress)
    result = replace(gather(Named.of(match, state.work), selection), is_renumbered=True, progress=progress)
    name = keep_for_import(result, "label-studio")
    start, end = match.timeline.times[result.frames[[0, -1]] - 1]
    task = {"export": name, "when": f"{clock(start)} to {clock(end)}", "labels": label_studio.labels(result)}
    clip = match.folder / layout.CACHE / f"{name}.mp4"
    try:
        label_studio.write_clip(result, clip)
        reply = ask_backend(match, state.record, "edit", task=task | {"regions": label_studio.regions(result)})
    finally:
        clip.unlink(missing_ok=True)
    return str(reply["url"])
