"""The labelling screen, built from the roster."""

import html
import math
from importlib import resources
from xml.etree.ElementTree import Element, SubElement, fromstring, indent, tostring

from teamsheet.label_config.helper_data import HELPER
from teamsheet.label_config.keys import assign_keys
from teamsheet.label_config.results import CONTROL, PICTURE
from teamsheet.label_config.tasks import media_url
from teamsheet.match import MIXED, OTHER, SEVERAL, Player, Roster

_FEWEST_COLUMNS, _MOST_COLUMNS = 8, 12
"""Of cards. Twelve fit a window that is 1366 pixels wide."""
_LONG_NAME = 18
"""A longer name does not fit the two lines of the smallest card, so its first word is cut to an initial."""
_DETAILS = {OTHER: "not on the roster", MIXED: "one, then another", SEVERAL: ""}

INSTRUCTIONS = """
<p>The top row shows one person, between the pink corners. Below him are the players who he could be. Say who it is.</p>
<ul>
<li>The prediction is already selected. If it is right, submit with <b>Ctrl+Enter</b>.</li>
<li>If it is wrong, type the right shirt number, and the team's key if both teams have it. Then submit.</li>
<li>If you can tell only the team, press only the team's key.</li>
<li><b>x</b> is anybody who is not on the roster, or who is not playing at the time.</li>
<li><b>m</b> means that the box passes from one person to another. The tracklet is split, and its parts are asked about.
Leave aside the pictures marked "earlier?" or "later?", which are of tracklets that seem to continue it.</li>
<li><b>z</b> means that the box is around two people at once, and you cannot say whom it follows.</li>
<li>If you cannot tell, skip with <b>Ctrl+Space</b>. A skip is better than a guess.</li>
<li><b>Ctrl+Z</b> takes back your last answer.</li>
</ul>
<p>A dimmed card is of somebody who is elsewhere at that moment. <b>Space</b> pauses the clip, and the arrows step.
His box is dashed just before and after the tracklet.</p>
<p>On a Mac, submit with <b>Command+Enter</b>, take back with <b>Command+Z</b>, and skip with <b>Alt+Enter</b>.</p>
<p>Each answer teaches the model. "Named right" is its estimate of how much of the players' time has the right name.
The screen says when more labels would add little.</p>
"""

NOT_SERVED_BANNER = (
    "This match is not being served, so nothing learns from your answers and the predictions are old. "
    "Answers are kept. Start it with teamsheet serve, and reload."
)
_NOT_SERVED_STYLE = """
.ts-stopped .lsf-htx-richtext { color: #1d2228; padding: 4px 0; }
.ts-note { visibility: hidden; }
"""


def labelling_config(roster: Roster, media: str) -> str:
    """The labelling config's XML. Each choice's value is a player's id, so renaming a player keeps his labels."""
    teams = [[player for player in roster if player.team == team] for team in roster.teams]
    rest = [player for player in roster if not player.team]
    rest += [Player(answer, name=team, role="only the team") for team, answer in roster.team_answers.items()]
    rest += [Player(answer, name=roster.answer_titles[answer], role=detail) for answer, detail in _DETAILS.items()]
    blocks = [*teams, rest]
    columns = min(range(_FEWEST_COLUMNS, _MOST_COLUMNS + 1), key=lambda columns: _rows(blocks, columns))

    view = Element("View", className="ts-screen")
    sizes = f".ts-screen {{ --ts-columns: {columns}; --ts-rows: {_rows(blocks, columns)}; }}"
    SubElement(view, "Style").text = (resources.files(__package__) / "screen.css").read_text("utf-8") + sizes
    line = SubElement(view, "View", className="ts-line")
    for name, kind in (("note", "ts-note"), ("review", "ts-conflict"), ("when", "ts-when")):
        SubElement(SubElement(line, "View", className=kind), "Text", name=name, value=f"${name}")
    helper = f'<div class="ts-mount"></div><object data="{media_url(media, HELPER)}" tabindex="-1"></object>'
    SubElement(view, "HyperText", name="helper", value=helper, inline="true", selectionEnabled="false")
    plain = SubElement(view, "View", className="ts-plain")
    no_tools = dict.fromkeys(("zoom", "zoomControl", "selectionControl"), "false")
    SubElement(plain, "Image", no_tools, name=PICTURE, value=f"${PICTURE}", maxWidth="100%", maxHeight="250px")
    SubElement(plain, "HyperText", name="clip", value="$clip", inline="true", selectionEnabled="false")
    SubElement(view, "View", className="ts-roster").append(_choices(blocks, roster))
    indent(view)
    return tostring(view, encoding="unicode")


def with_not_served_banner(config: str) -> str:
    """Add a banner saying that the match is not served, and hide the note on the prediction, which would be stale."""
    view = fromstring(config)
    if view.find("View[@className='ts-stopped']") is None:
        banner = Element(
            "View", className="ts-stopped", style="background: #ffd9a8; padding: 0 8px; border-radius: 6px"
        )
        SubElement(banner, "Style").text = _NOT_SERVED_STYLE
        SubElement(banner, "Text", name="stopped", value=NOT_SERVED_BANNER)
        view.insert(0, banner)
    return tostring(view, encoding="unicode")


def _rows(blocks: list[list[Player]], columns: int) -> int:
    return sum(math.ceil(len(block) / columns) for block in blocks)


def _choices(blocks: list[list[Player]], roster: Roster) -> Element:
    """Each block starts a row."""
    choices = Element(
        "Choices",
        name=CONTROL,
        toName=PICTURE,
        choice="single-radio",
        showInline="true",
        required="true",
        requiredMessage="Nobody is selected. Choose a player, or skip.",
    )
    keys, hotkeys = assign_keys(roster), set()
    teams = {player.id: roster.team_answers.get(player.team, "") for player in roster}
    teams |= {answer: answer for answer in roster.team_answers.values()}
    for block in blocks:
        for player in block:
            key, team_key = keys.get(player.id, ""), keys.get(teams.get(player.id, ""), "")
            choice = SubElement(
                choices, "Choice", value=player.id, html=_card(player, key, team_key, player is block[0])
            )
            # Without the helper there are only single keys. Label Studio gives the other cards those that are left.
            if len(key.removeprefix("shift+")) == 1 and key not in hotkeys:
                choice.set("hotkey", key)
                hotkeys.add(key)
    return choices


def _card(player: Player, key: str, team_key: str, starts_row: bool) -> str:
    """The helper reads the data attributes."""
    role = "" if player.role.casefold() == "player" else player.role
    is_number = bool(key) and key == player.number
    name = (player.name or player.team) if is_number else player.title
    if len(name) > _LONG_NAME and name == player.name and " " in name:
        name = f"{name[0]}. {name.partition(' ')[2]}"
    detail = ", ".join(filter(None, (player.team if name != player.team else "", role)))
    data = {"answer": player.id, "title": player.title, "key": key, "team": team_key}
    attributes = " ".join(f'data-{field}="{_as_text(value)}"' for field, value in data.items() if value)
    shown_key = f"""<kbd{' class="ts-number"' * is_number}>{key.replace("shift+", "⇧")}</kbd>""" if key else ""
    return (
        f'<span class="ts-card{" ts-first" * starts_row}" title="{_as_text(player.description)}" {attributes}>'
        f'<span class="ts-view"></span><span class="ts-title">{shown_key} {_as_text(name)}'
        f"<small>{_as_text(detail)}</small></span></span>"
    )


def _as_text(text: str) -> str:
    """Escape text for HTML. $ is escaped too, because Label Studio would read $name as a field of the task."""
    return html.escape(text).replace("$", "&#36;")
