"""Tracklets as tasks."""

from typing import Any

from teamsheet.match import MIXED, OTHER, Match, Naming, Roster
from teamsheet.match import folder as layout
from teamsheet.match.timeline import clock


def media_url(media: str, name: str) -> str:
    """`media` is the match's folder under Label Studio's document root."""
    return f"/data/local-files/?d={media}/{name}"


def task_data(match: Match, row: int, media: str, note: str = "") -> dict[str, Any]:
    tracklets = match.tracklets
    tracklet = int(tracklets.ids[row])
    start = float(match.timeline.times[tracklets.first[row] - 1])
    seconds = float(tracklets.lengths[row] / match.manifest.fps)
    return {
        "tracklet": tracklet,
        "strip": media_url(media, layout.strip_name(tracklet)),
        "scene": media_url(media, layout.scene_name(tracklet)),
        "start": round(start, 2),
        "seconds": round(seconds, 2),
        "when": f"Tracklet {tracklet}, at {clock(start)} for {seconds:.1f} s",
        "note": note,
    }


def screen_note(naming: Naming, row: int, roster: Roster, answers: int) -> str:
    """What the screen says above a question: how sure the prediction is, and how far the work has come."""
    titles = {player.id: player.title for player in roster} | {OTHER: "not on the roster", MIXED: MIXED}
    guess, sure = titles[naming.guesses[row]], f"{naming.confidences[row]:.0%} sure"
    verdict = f"Predicted: {guess}, {sure}." if naming.named[row] else f"Only a guess: {guess}, {sure}."
    conflicts = len(naming.summary.conflicts)
    review = f", {conflicts} to review" if conflicts else ""
    return f"{verdict} Labels: {answers}{review}. Named right: about {naming.summary.estimate:.0%}."
