"""Where a match stands, from its folder alone."""

from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from teamsheet.match import SKIPPED, Match
from teamsheet.match.folder import is_locked
from teamsheet.ml_backend.link import Link


def status(match: Match) -> dict[str, Any]:
    """What `teamsheet status --json` prints. Estimates are None until the current labels have been named."""
    labels, roster, naming, link = (match.read_labels(), match.read_roster(), match.read_naming(), Link.read(match))
    manifest, tracklets = match.manifest, match.with_parts(naming.ids if naming else ()).tracklets
    answers = Counter(label.answer for label in labels)
    seconds = tracklets.lengths / manifest.fps
    busy = is_locked(match.folder)
    serving = link.ready and busy
    reachable = serving or not (busy or link.embedded)  # an existing server keeps the project between commands
    return {
        "name": manifest.name,
        "frames": manifest.frames,
        "fps": manifest.fps,
        "width": manifest.width,
        "height": manifest.height,
        "tracklets": len(tracklets),
        "labels": len(labels) - answers[SKIPPED],
        "skipped": answers[SKIPPED],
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
        "conflicts": [asdict(c) | {"message": str(c)} for c in naming.summary.conflicts] if naming else [],
        "label_studio": {
            "url": link.url if reachable else None,
            "project": link.project if reachable else None,
            "serving": serving,
            "backlog": link.backlog,
        },
    }
