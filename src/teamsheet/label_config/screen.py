"""The labelling screen, built from the roster."""

import html
from itertools import chain, repeat
from xml.etree.ElementTree import Element, SubElement, fromstring, indent, tostring

from teamsheet.label_config.results import CONTROL, PICTURE
from teamsheet.label_config.tasks import media_url
from teamsheet.match import MIXED, OTHER, Player, Roster

# The players' hotkeys. Label Studio uses v for one of its tools, and x and m answer "other" and "mixed".
_KEYS = "1234567890qwertyuiopasdfghjklzcbn"
HOTKEYS = (*_KEYS, *(f"shift+{key}" for key in _KEYS if key.isalpha()))
_MAX_ID_DIGITS = 200
"""The most hex digits of a player's id in a thumbnail's name, which keeps it within a file name's 255 bytes."""

INSTRUCTIONS = """
<p>The crops show one person over a few seconds, between the pink corners. Say who it is.</p>
<ul>
<li>The prediction is already selected. If it is right, submit with <b>Ctrl+Enter</b>.</li>
<li>If it is wrong, press the right player's key, then submit.</li>
<li><b>x</b> is anybody who is not on the roster. <b>m</b> means that the crops show two people: the tracklet
is split, and its parts are asked about.</li>
<li>If you can tell only the team, click its card in the last row.</li>
<li>If you cannot tell, skip with <b>Ctrl+Space</b>. A skip is better than a guess.</li>
</ul>
<p>On a Mac, submit with <b>Command+Enter</b> and skip with <b>Alt+Enter</b>.</p>
<p>Each answer teaches the model. Stop when "Named right" is high enough for you.</p>
"""

NOT_SERVED_BANNER = (
    "This match is not being served, so nothing learns from your answers and the predictions are old. "
    "Answers are kept. Start it with teamsheet serve, and reload."
)
_NOT_SERVED_STYLE = """
.ts-stopped .lsf-htx-richtext { color: #1d2228; padding: 4px 0; }
.ts-line .lsf-richtext:first-child { visibility: hidden; }
"""

# Do not use the > combinator here. The XML escapes it as &gt;, and Label Studio does not turn that back.
_STYLE = """
.lsf-sidepanels__wrapper { display: none; }
.lsf-sidepanels { padding: 0 !important; }
.ts-line { display: flex; justify-content: space-between; gap: 16px; }
.ts-line .lsf-htx-richtext, .ts-clip .lsf-htx-richtext { padding: 0; }
.ts-line .lsf-richtext:nth-child(2) { color: #d1495b; }
.ts-columns { display: grid; grid-template-columns: 2fr 1fr; gap: 6px; margin-top: 4px; }
.ts-column { display: flex; flex-direction: column; gap: 6px; min-width: 0; }
.ts-columns .lsf-toolbar { display: none; }
.ts-clip, .ts-clip .lsf-htx-richtext { position: relative; line-height: 0; }
.ts-clip video { width: 100%; aspect-ratio: 16 / 9; background: #202020; }
.ts-clip object { position: absolute; width: 1px; height: 1px; opacity: 0; pointer-events: none; }
.ts-mark { position: absolute; outline: 2px solid #ff00c8; outline-offset: 3px; }
.ts-roster .lsf-choices { display: grid; grid-template-columns: repeat(auto-fill, minmax(128px, 1fr));
  gap: 3px; margin: 0; }
.ts-roster .lsf-choice { margin: 0; padding: 0; border: 2px solid #8884; border-radius: 6px; overflow: hidden; }
.ts-roster .lsf-choice:has(.ts-first) { grid-column-start: 1; }
.ts-roster .lsf-choice:has(input:checked) { border-color: #1a9e6a; background: #1a9e6a40; }
.ts-roster label { position: relative; display: block; width: 100%; margin: 0; }
.ts-roster label span { padding: 0; }
.ts-roster label span:has(.ts-player) { display: block; }
.ts-roster .ant-radio { position: absolute; opacity: 0; }
.ts-roster label::after { display: none; }
.ts-roster .lsf-hint { position: absolute; top: auto; right: 3px; bottom: 7px; font-size: 12px; font-weight: 700; }
.ts-player { display: flex; gap: 5px; align-items: center; height: 52px; font-size: 13px;
  line-height: 1.1; white-space: normal; overflow-wrap: anywhere; }
.ts-player img { flex: none; width: 31px; height: 52px; }
.ts-roster label .ts-player:not(:has(img)) { padding-left: 6px; }
.ts-player small { display: block; opacity: 0.7; }
"""


def thumbnail_name(player: str) -> str:
    return f"player-{player.encode().hex()[:_MAX_ID_DIGITS]}.png"


def labelling_config(roster: Roster, media: str) -> str:
    """The labelling config's XML. Each choice's value is a player's id, so renaming a player keeps his labels."""
    view = Element("View")
    SubElement(view, "Style").text = _STYLE
    line = SubElement(view, "View", className="ts-line")
    for name in ("note", "review", "when"):
        SubElement(line, "Text", name=name, value=f"${name}")
    columns = SubElement(view, "View", className="ts-columns")
    left, right = (SubElement(columns, "View", className="ts-column") for _ in range(2))
    clip = SubElement(right, "View", className="ts-clip")
    SubElement(clip, "HyperText", name="clip", value="$clip", inline="true", selectionEnabled="false")
    plain = dict.fromkeys(("zoom", "zoomControl", "selectionControl"), "false")
    for column, name in ((left, PICTURE), (right, "scene")):
        SubElement(
            SubElement(column, "View"), "Image", plain, name=name, value=f"${name}", maxWidth="100%", maxHeight="400px"
        )

    choices = SubElement(
        SubElement(left, "View", className="ts-roster"),
        "Choices",
        name=CONTROL,
        toName=PICTURE,
        choice="single-radio",
        showInline="true",
        required="true",
        requiredMessage="Nobody is selected. Choose a player, or skip.",
    )
    keys = chain(HOTKEYS, repeat(None))
    for team in (*roster.teams, ""):
        for place, player in enumerate(player for player in roster if player.team == team):
            _add_choice(choices, player, next(keys), place == 0, media_url(media, thumbnail_name(player.id)))
    _add_choice(choices, Player(OTHER, name="Other", role="not on the roster"), "x", starts_row=True)
    _add_choice(choices, Player(MIXED, name="Mixed", role="several people"), "m", starts_row=False)
    for team, answer in roster.team_answers.items():
        _add_choice(choices, Player(answer, name=team, role="only the team"), None, starts_row=False)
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


def _add_choice(choices: Element, player: Player, key: str | None, starts_row: bool, picture: str = "") -> None:
    role = "" if player.role.casefold() == "player" else player.role
    detail = ", ".join(filter(None, (player.team, role)))
    shown = f"<span>{_as_text(player.title)}<small>{_as_text(detail)}</small></span>"
    if picture:
        shown = f'<img src="{picture}" alt="">{shown}'
    classes = "ts-player ts-first" if starts_row else "ts-player"
    choice = SubElement(choices, "Choice", value=player.id, html=f'<span class="{classes}">{shown}</span>')
    if key:
        choice.set("hotkey", key)


def _as_text(text: str) -> str:
    """Escape text for HTML. $ is escaped too, because Label Studio would read $name as a field of the task."""
    return html.escape(text).replace("$", "&#36;")
