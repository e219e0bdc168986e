"""A match's status, read without contacting Label Studio."""

from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from teamsheet.match import Match
from teamsheet.match.counts import Counts
from teamsheet.match.storage.locking import is_locked
from teamsheet.ml_backend.embedded.database import may_have_news
from teamsheet.ml_backend.project.match_state import MatchState
from teamsheet.ml_backend.project.record import Serving


def status(match: Match) -> dict[str, Any]:
    """What `teamsheet status --json` prints. Estimates are None until the current labels have been named."""
    state = MatchState.read(match)
    work, record, manifest = state.work, state.record, match.manifest
    labels, roster, naming = work.labels, work.roster, match.read_naming(work)
    tracklets, last = match.with_parts(work.parts).tracklets, work.history.steps[-1:]
    answers = Counter(label.answer for label in labels)
    seconds = match.shots.live_frames(tracklets.first, tracklets.last) / manifest.fps
    busy = is_locked(match.folder)
    serving = Serving.read(match.folder) if busy else None
    reachable = serving or not (busy or record.embedded)  # an existing server stays up between commands
    return {
        "name": match.name,
        "frames": manifest.frames,
        "fps": manifest.fps,
        "width": manifest.width,
        "height": manifest.height,
        "preprocessed": match.coverage.share,
        "missing": list(map(list, match.coverage.missing)),
        "shots": len(match.shots),
        "replays": int(match.shots.replays.sum()),
        "pitch": work.history.pitch and str(work.history.pitch),
        "landmarks": len(work.history.landmarks),
        "tracklets": len(tracklets),
        **asdict(Counts.of(labels, naming, work.history.corrections)),
        "set_aside": len(work.set_aside),
        "steps": len(work.history.steps),
        "just_deleted": sum(len(step.removed) for step in last if step.kind == "delete"),
        "estimate": naming and naming.summary.estimate,
        "players": [
            asdict(player)
            | {
                "labels": answers[player.id],
                "seconds": naming and float(np.round(seconds[naming.named & (naming.guesses == player.id)].sum(), 1)),
                "estimate": naming and naming.summary.player_estimates[player.id],
            }
            for player in roster or ()
        ],
        "conflicts": [asdict(c) | {"message": c.describe(roster.answer_titles)} for c in naming.summary.conflicts]
        if naming and roster
        else [],
        "label_studio": {
            "url": record.url if reachable else None,
            "project": record.project if reachable else None,
            "link": record.link if reachable and record.url else None,
            "serving": serving is not None,
            "has_newer_labels": bool(record.url and record.embedded and not serving and may_have_news(record)),
            "backlog": serving.backlog if serving else 0,
        },
    }
