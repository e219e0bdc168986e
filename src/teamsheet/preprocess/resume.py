"""Deciding whether preprocessing can go on from what a match folder has, or must start again."""

import logging
import shutil
from pathlib import Path

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import PARTIAL_PREFIX, fingerprint, new_token
from teamsheet.match import Match, layout
from teamsheet.match.computed.ids import TrackletIds
from teamsheet.match.storage.manifest import Manifest, path_from
from teamsheet.preprocess.inputs import Inputs
from teamsheet.video.footage import video_fingerprint

log = logging.getLogger(__name__)


def new_manifest(inputs: Inputs, detections: Path | None) -> Manifest:
    """The manifest that a new match folder would have. `detections` is the box file's path."""
    footage, folder = inputs.footage, inputs.folder
    videos = [video.path for video in footage.videos]
    id = new_token()
    return Manifest(
        id=id,
        origin=id,
        name=" ".join(videos[0].absolute().stem.encode(errors="replace").decode().split()),
        video_paths=[path_from(folder, video) for video in videos],
        videos=[video_fingerprint(video) for video in videos],
        detections=fingerprint(detections) if detections else None,
        detections_path=path_from(folder, detections) if detections else None,
        width=footage.size[0],
        height=footage.size[1],
        fps=footage.fps,
        frames=len(footage),
        settings=inputs.settings,
        tracklet_ids=TrackletIds.for_video(len(footage)),
    )


def existing_manifest(folder: Path) -> Manifest | None:
    """The folder's manifest, or None if the folder is new or empty. Any other folder is refused."""
    if folder.is_file():
        raise TeamsheetError(f"{folder} is a file. Give --match a folder.")
    if (folder / layout.MANIFEST).exists():
        return Manifest.read(folder)
    if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise TeamsheetError(f"{folder} has other files in it. Give --match a new or empty folder.")
    return None


def differences(folder: Path, found: Manifest, wanted: Manifest) -> list[str]:
    """The reasons to preprocess again, if any. Leaving out the box file of a finished folder is not one."""
    if found.videos != wanted.videos:
        raise TeamsheetError(f"{folder} was made from another video. Give --match another folder.")
    other_boxes = found.detections != wanted.detections and not (found.complete and wanted.detections is None)
    was_misread = (found.frames, found.width, found.height) != (wanted.frames, wanted.width, wanted.height)
    reasons = ["detections"] * other_boxes + ["the video's frames"] * was_misread
    return found.settings.preprocess_differences(wanted.settings) + reasons


def resume_or_restart(folder: Path, wanted: Manifest) -> Manifest:
    """Returns the manifest to work under. If the folder was made in another way, what was computed is removed."""
    for place in (folder, folder / layout.MEDIA):
        for leftover in place.glob(f"{PARTIAL_PREFIX}*"):
            leftover.unlink()
    for leftover in (folder / layout.CHUNKS).glob(f"*/{PARTIAL_PREFIX}*/"):
        shutil.rmtree(leftover, ignore_errors=True)  # a cluster's worker may still be writing
    found = existing_manifest(folder)
    if found and not differences(folder, found, wanted):
        found = found.model_copy(
            update={
                "video_paths": wanted.video_paths,
                "detections_path": wanted.detections_path or found.detections_path,
            }
        )
        found.write(folder)
        return Match(folder, found).with_naming_settings(wanted.settings).manifest
    if found:
        why = ", ".join(differences(folder, found, wanted))
        log.warning("%s was made with other settings (%s), and is made again. Labels are kept.", folder, why)
        lasting = {"origin": found.origin, "roster_file": found.roster_file}
        wanted = wanted.model_copy(update=lasting | {"tracklet_ids": _clear(folder, found, wanted)})
    wanted.write(folder)
    return wanted


def _clear(folder: Path, found: Manifest, wanted: Manifest) -> TrackletIds:
    """Remove what was computed. Returns a range of tracklet ids that this match has never used."""
    used = found.tracklet_ids
    unused = TrackletIds.for_video(wanted.frames, used.end if found.has_tracklets else used.first)
    found.model_copy(update={"id": new_token(), "complete": False, "early": [], "tracklet_ids": unused}).write(folder)
    for name in (layout.NAMING, layout.MASKS, layout.BALL):
        (folder / name).unlink(missing_ok=True)
    reused = Path(wanted.settings.detector).resolve() in (folder.resolve(), folder.resolve() / layout.DETECTOR)
    for name in (layout.CHUNKS, layout.MEDIA, layout.CACHE, layout.SPLITS, *(() if reused else (layout.DETECTOR,))):
        shutil.rmtree(folder / name, ignore_errors=True)
    return unused
