"""The work on one chunk, which is the same on this machine and on a cluster."""

import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path

from teamsheet.match import Settings, layout
from teamsheet.match.files import PARTIAL_PREFIX, atomic
from teamsheet.match.manifest import Manifest
from teamsheet.match.progress import Tick
from teamsheet.preprocess.crew import Crew
from teamsheet.preprocess.pieces import write_pieces
from teamsheet.preprocess.plan import Chunk
from teamsheet.preprocess.watching import watch
from teamsheet.preprocess.workers import Lazy
from teamsheet.video import Footage


def chunks_folder(folder: Path, manifest: Manifest) -> Path:
    """Named after the manifest, so that a worker who outlives its command cannot add to a run with other settings."""
    return folder / layout.CHUNKS / manifest.id


@dataclass(frozen=True, eq=False)
class ChunkWork:
    """A chunk's result depends on these and on nothing else."""

    footage: Footage
    settings: Settings
    crew: Lazy[Crew]
    chunks: Path

    def __call__(self, chunk: Chunk, tick: Tick) -> None:
        scratch, done = self.chunks / (PARTIAL_PREFIX + secrets.token_hex(4)), self.chunks / chunk.name
        scratch.mkdir()
        with atomic(scratch / layout.VIDEO) as copy:
            seen = watch(self.footage, chunk, self.crew(), copy, tick)
        write_pieces(seen, chunk.first, self.footage.size, self.settings, self.crew(), scratch)
        if done.exists():  # by a worker that was taken for dead
            shutil.rmtree(scratch)
        else:
            scratch.rename(done)
