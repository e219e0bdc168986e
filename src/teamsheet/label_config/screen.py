"""The labelling screen, built from the roster."""

import html
from itertools import chain, groupby, repeat
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from teamsheet.label_config.results import CONTROL, PICTURE
from teamsheet.match import MIXED, OTHER, Player, Roster

# Label Studio keeps v for a tool; x and m are "other" and "mixed".
_KEYS = "1234567890qwertyuiopasdfghjklzcbn"
HOTKEYS = (*_KEYS, *(f"shift+{key}" for key in _KEYS if key.isalpha()))

INSTRUCTIONS = """
<p>The crops show one person over a few seconds, between the pink corners. Say who it is.</p>
<ul>
<li>The prediction is already selected. If it is right, press <b>Ctrl+Enter</b>.</li>
<li>If it is wrong, press the right player's key, then <b>Ctrl+Enter</b>.</li>
<li><b>x</b> is anybody who is not on the roster. <b>m</b> means that the crops show different people.</li>
<li>If you cannot tell, skip with <b>Ctrl+Space</b>. A skip is better than a guess.</li>
</ul>
<p>Each answer teaches the model. Stop when "Named right" is high enough for you.</p>
"""

_STYLE = """
.ts-line { display: flex; justify-content: space-between; gap: 16px; }
.ts-line .lsf-htx-richtext { padding: 0; }
.ts-pictures { display: flex; gap: 8px; align-items: flex-start; margin: 4px 0; }
.ts-pictures [class*="ToolbarWrapper"], .ts-pictures .lsf-toolbar { display: none; }
.ts-roster .lsf-choices { display: grid; grid-template-columns: repeat(auto-fill, minmax(170px, 1fr));
  gap: 4px; margin: 0; }
.ts-roster .lsf-choice { margin: 0; padding: 2px 6px; border: 2px solid #8884; border-radius: 6px;
  overflow: hidden; }
.ts-roster .lsf-choice:has(.ts-first) { grid-column-start: 1; }
.ts-roster .lsf-choice:has(input:checked) { border-color: #1a9e6a; background: #1a9e6a33; }
.ts-player { display: inline-block; max-width: 100px; line-height: 1.15; vertical-align: middle; }
.ts-player small { display: block; opacity: 0.7; }
"""


def labelling_config(roster: Roster) -> str:
    """Choices have the ids as their values and names only for show, so that renaming keeps every label."""
    view = Element("View")
    SubElement(view, "Style").text = _STYLE
    line = SubElement(view, "View", className="ts-line")
    SubElement(line, "Text", name="note", value="$note")
    SubElement(line, "Text", name="when", value="$when")
    pictures = SubElement(view, "View", className="ts-pictures")
    for name, share in ((PICTURE, 2.05), ("scene", 1)):
        frame = SubElement(pictures, "View", style=f"flex: {share}; min-width: 0")
        plain = dict.fromkeys(("zoom", "zoomControl", "selectionControl"), "false")
        SubElement(frame, "Image", plain, name=name, value=f"${name}", maxWidth="100%")

    choices = SubElement(
        SubElement(view, "View", className="ts-roster"),
        "Choices",
        name=CONTROL,
        toName=PICTURE,
        choice="single-radio",
        showInline="true",
        required="true",
        requiredMessage="Nobody is selected. Choose a player, or skip.",
    )
    keys = chain(HOTKEYS, repeat(None))
    teams = list(dict.fromkeys(player.team for player in roster))
    by_team = sorted(roster, key=lambda player: (not player.team, teams.index(player.team)))
    for _, team in groupby(by_team, key=lambda player: player.team):
        for place, player in enumerate(team):
            _add_choice(choices, player, next(keys), starts_row=place == 0)
    _add_choice(choices, Player(OTHER, name="Other", role="not on the roster"), "x", starts_row=True)
    _add_choice(choices, Player(MIXED, name="Mixed", role="several people"), "m", starts_row=False)
    indent(view)
    return tostring(view, encoding="unicode")


def _add_choice(choices: Element, player: Player, key: str | None, starts_row: bool) -> None:
    role = "" if player.role.casefold() == "player" else player.role
    detail = ", ".join(filter(None, (player.team, role)))
    shown = f"{_as_text(player.title)}<small>{_as_text(detail)}</small>"
    classes = "ts-player ts-first" if starts_row else "ts-player"
    choice = SubElement(choices, "Choice", value=player.id, html=f'<span class="{classes}">{shown}</span>')
    if key:
        choice.set("hotkey", key)


def _as_text(text: str) -> str:
    """Label Studio would take $name for a field of the task."""
    return html.escape(text).replace("$", "&#36;")
