"""The CSV's columns, typed and compressed."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from teamsheet.base.files import atomic
from teamsheet.export.csv_table import COLUMNS
from teamsheet.export.result import SOURCES, Result

_TYPES = [pa.int32(), pa.float64(), pa.string(), *[pa.float32()] * 4, pa.string(), pa.float32(), *[pa.string()] * 3]
_TYPES += [pa.int32(), pa.bool_(), pa.bool_()]
_SCHEMA = pa.schema(list(zip(COLUMNS.split(","), _TYPES, strict=True)))


def write(result: Result, path: Path) -> None:
    with atomic(path) as scratch, pq.ParquetWriter(scratch, _SCHEMA) as file:
        for table in _batches(result):
            file.write_table(table)


def as_table(result: Result) -> pa.Table:
    return pa.concat_tables([_SCHEMA.empty_table(), *_batches(result)])


def _batches(result: Result) -> Iterator[pa.Table]:
    ids, *about = (
        pa.array([getattr(p, key) for p in result.players], pa.string()) for key in ("id", "number", "name", "team")
    )
    for _, owners, rows in result.batches():
        times, sources = result.match.timeline.times[rows.frames - 1], pa.array(SOURCES).take(rows.sources)
        columns = [rows.frames, times, ids.take(owners), *rows.boxes.T, sources, rows.confidences]
        shots = result.match.shots.at(rows.frames)
        columns += [*(text.take(owners) for text in about), shots + 1, result.match.shots.replays[shots], rows.detected]
        yield pa.table(columns, schema=_SCHEMA)
