"""The CSV's columns, typed and compressed."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from teamsheet.base.files import atomic
from teamsheet.export.csv_table import COLUMNS
from teamsheet.export.result import SOURCES, Result
from teamsheet.pitch.metres import METRE_COLUMNS

_TYPES = [pa.int32(), pa.float64(), pa.string(), *[pa.float32()] * 4, pa.string(), pa.float32(), *[pa.string()] * 3]
_TYPES += [pa.int32(), pa.bool_(), pa.bool_()]


def _schema(result: Result) -> pa.Schema:
    metres = [(name, pa.float32()) for name in METRE_COLUMNS if result.metres]
    return pa.schema([*zip(COLUMNS.split(","), _TYPES, strict=True), *metres])


def write(result: Result, path: Path) -> None:
    with atomic(path) as scratch, pq.ParquetWriter(scratch, _schema(result)) as file:
        for table in _batches(result):
            file.write_table(table)


def as_table(result: Result) -> pa.Table:
    return pa.concat_tables([_schema(result).empty_table(), *_batches(result)])


def _batches(result: Result) -> Iterator[pa.Table]:
    result = result.with_ball()
    ids, *about = (
        pa.array([getattr(p, key) for p in result.players], pa.string()) for key in ("id", "number", "name", "team")
    )
    for _, owners, rows in result.batches():
        times, sources = result.match.timeline.times[rows.frames - 1], pa.array(SOURCES).take(rows.sources)
        columns = [rows.frames, times, ids.take(owners), *rows.boxes.T, sources, rows.confidences]
        shots = result.match.shots.at(rows.frames)
        columns += [*(text.take(owners) for text in about), shots + 1, result.match.shots.replays[shots], rows.detected]
        if result.metres:
            columns += [
                pa.array(each, from_pandas=True) for each in result.metres.of(list(result.tracks), owners, rows).T
            ]
        yield pa.table(columns, schema=_schema(result))
