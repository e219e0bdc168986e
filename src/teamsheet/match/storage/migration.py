"""Opening match folders of earlier formats. Nothing else knows how those were laid out."""

import hashlib
import io
import json
import shutil
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO, Final

import numpy as np
from pydantic import TypeAdapter

from teamsheet.base.arrays import Floats, spread, unit
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import write_bytes
from teamsheet.match import layout
from teamsheet.match.computed.ids import TrackletIds
from teamsheet.match.computed.shots import Shots
from teamsheet.match.computed.timeline import Timeline
from teamsheet.match.work.answers import MIXED
from teamsheet.match.work.history import Step, from_lines, joined, to_lines
from teamsheet.match.work.labels import Label, accepted_together, digest
from teamsheet.match.work.roster import Roster

FORMAT_VERSION: Final = 2
_LABELS, _UNPLACED, _ROSTER = FORMAT_1_FILES = ("labels.json", "unplaced-labels.json", "roster.json")
_KIT_SAMPLES, _KIT_SCALE = 1000, 0.8
"""The scale gives two teams about the distance that their kit colours have. Set by hand."""
Json = dict[str, Any]


def read_stored(folder: Path, name: str) -> bytes | None:
    """Read a file in the current format, converting it in memory if need be. Return None if there is no such file."""
    if is_outdated(folder) and name in (files := _from_format_1(folder)):
        return files[name]
    return (folder / name).read_bytes() if (folder / name).is_file() else None


def open_stored(folder: Path, name: str) -> Path | BinaryIO:
    """The same for a file of arrays, which must exist."""
    return io.BytesIO(read_stored(folder, name) or b"") if is_outdated(folder) else folder / name


def is_outdated(folder: Path) -> bool:
    return _format_of(folder) == 1


def migrate(folder: Path) -> None:
    """Convert the folder to the current format. The caller must hold the folder's lock.

    The manifest is written last, so an interrupted migration simply runs again.
    """
    if is_outdated(folder):
        shutil.rmtree(folder / layout.CHUNKS, ignore_errors=True)  # unfinished preprocessing, which is done again
        for name, contents in _from_format_1(folder).items():
            (folder / name).unlink(missing_ok=True) if contents is None else write_bytes(folder / name, contents)
        for name in FORMAT_1_FILES:
            (folder / name).unlink(missing_ok=True)


def _format_of(folder: Path) -> int | None:
    path = folder / layout.MANIFEST
    if not path.is_file():
        return None
    try:
        version = int(json.loads(path.read_bytes())["format"])
    except (ValueError, KeyError, TypeError) as error:
        raise TeamsheetError(f"{path} is damaged. Restore it from a copy.") from error
    if version > FORMAT_VERSION:
        raise TeamsheetError(f"{folder} was made by a newer teamsheet. Upgrade to open it.")
    return version


def _from_format_1(folder: Path) -> dict[str, bytes | None]:
    """Return the files that differ in format 2, in the order in which to write them. None means delete the file."""
    manifest = _read(folder / layout.MANIFEST, Json)
    roster = _read(folder / _ROSTER, Roster)
    labels = _read(folder / _LABELS, list[Label]) or []
    annotations = [stored.get("annotation") for stored in _read(folder / _LABELS, list[Json]) or []]
    # One bulk accept is one step, and its labels share one time.
    regrouped = {
        label: replace(label, time=group[-1].time)
        for group in accepted_together([label for label in labels if label.origin == "bulk"])
        for label in group
    }
    current = [regrouped.get(label, label) for label in labels]
    steps = _steps([*current, *(_read(folder / _UNPLACED, list[Label]) or [])], roster)
    if (path := folder / layout.HISTORY).exists():  # a format 1 backup was copied over a migrated folder
        steps = joined(steps, from_lines(path.read_bytes(), path))

    record = _read(folder / layout.PROJECT_RECORD, Json)
    if record is not None:
        record["annotations"] = {
            annotation: {"label": new.key, "tracklet": new.tracklet, "answer": new.answer, "version": old.time}
            for annotation, old, new in zip(annotations, labels, current, strict=True)
            if annotation is not None
        }
    return {
        layout.HISTORY: to_lines(steps),
        layout.PROJECT_RECORD: json.dumps(record).encode()
        if record and record.get("match") == manifest.get("id")
        else None,
        layout.NAMING: _naming(folder / layout.NAMING, labels, roster),
        **(_crops_and_shots(folder) if manifest.get("complete") else {}),
        layout.MANIFEST: json.dumps(_manifest(manifest, folder), indent=1).encode(),
    }


def _read(path: Path, shape: Any) -> Any:
    try:
        return TypeAdapter(shape).validate_json(path.read_bytes()) if path.exists() else None
    except ValueError as error:
        raise TeamsheetError(
            f"{path} is damaged. Move it away, and the labels come back from Label Studio."
            if path.name == _LABELS
            else f"{path} is damaged. Restore it from a copy."
        ) from error


def _manifest(old: Json, folder: Path) -> Json:
    """Convert a format 1 manifest.

    Format 1 numbered the parts of split tracklets from just after the last tracklet. Reserving exactly as many ids as
    there are tracklets keeps every part's id the same.
    """
    ids = TrackletIds.for_video(old.get("frames", 0), old.pop("first_tracklet", 1))
    if old.get("complete"):
        with np.load(folder / layout.TRACKLETS, allow_pickle=False) as tracklets:
            ids = replace(ids, room=len(tracklets["ids"]))
    old["detection_frames"], old["teacher_frames"] = old.pop("looks", 0), old.pop("teacher_looks", 0)
    old["settings"] = old.get("settings", {}) | {"weak_boxes": False, "read_numbers": False}
    return old | {"format": 2, "origin": old.get("id"), "tracklet_ids": vars(ids)}


def _crops_and_shots(folder: Path) -> dict[str, bytes]:
    """Format 1 kept no spectators and read no numbers. Each of its shots is taken for live and wide."""
    with np.load(folder / layout.CROPS, allow_pickle=False) as stored:
        crops = dict(stored)
    count = len(crops["frames"])
    crops |= {"off_field": np.zeros(count, bool), "numbers": np.full(count, "", "U2"), "number_scores": np.zeros(count)}
    crops["kit_colours"] = _kit_colours(np.load(folder / layout.FEATURES, mmap_mode="r", allow_pickle=False))
    first, last = Timeline.load(folder / layout.TIMELINE).shot_spans()
    shots = Shots(first, last, np.full(len(first), "wide"), np.zeros(len(first), bool), 1 + np.arange(len(first)))
    return {layout.CROPS: _as_npz(crops), layout.SHOTS: _as_npz(vars(shots))}


def _kit_colours(features: Floats) -> Floats:
    """Format 1 kept no kit colours. The features' main axes stand in for them, since those tell the kits apart."""
    sample = unit(features[spread(len(features), _KIT_SAMPLES)].astype(np.float32))
    axes = np.linalg.svd(sample, full_matrices=False).Vh[:9]
    parts = np.array_split(features, 1 + len(features) // _KIT_SAMPLES)
    return np.concatenate([_KIT_SCALE * unit(part.astype(np.float32)) @ axes.T for part in parts])


def _as_npz(arrays: Json) -> bytes:
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def _steps(labels: list[Label], roster: Roster | None) -> list[Step]:
    """Build a history from labels and a roster. Step ids are content hashes, so copies of a folder get the same ids."""
    labels = sorted(labels, key=lambda label: label.time)
    steps = [Step(id="", kind="roster", time=labels[0].time if labels else 0, roster=roster)] if roster else []
    for (time, origin), group in groupby(labels, key=lambda label: (label.time, label.origin)):
        added = tuple(group)
        kind: Any = "accept" if origin == "bulk" else "label"
        steps.append(Step(id="", kind=kind, time=time, by=added[0].annotator, added=added))
    return [step.model_copy(update={"id": hashlib.sha256(to_lines([step])).hexdigest()[:12]}) for step in steps]


def _naming(path: Path, labels: list[Label], roster: Roster | None) -> bytes | None:
    """Convert the stored names, which are worth keeping because they may come from `teamsheet refine`.

    Return None if they are out of date, or if there was a bulk accept or a split, for which format 1's figures were
    wrong.
    """
    if roster is None or not path.exists() or any(x.origin == "bulk" or x.answer == MIXED for x in labels):
        return None
    with np.load(path, allow_pickle=False) as stored:
        arrays: Json = dict(stored)
    summary = json.loads(str(arrays["summary"]))
    answers = [(x.tracklet, x.answer, x.origin) for x in sorted(labels, key=lambda x: x.precedence)]
    old_digest = hashlib.sha256(repr((answers, [(p.id, p.on, p.off) for p in roster])).encode()).hexdigest()[:16]
    if summary["digest"] not in (old_digest, digest(labels, roster)):
        return None
    arrays["summary"] = json.dumps(summary | {"digest": digest(labels, roster)})
    return _as_npz(arrays | {"accepted": np.zeros(len(arrays["ids"]), bool)})
