"""Which column of a roster holds what, by its heading as clubs and leagues write it."""

import re
import unicodedata
from collections import Counter

_EXACT = {
    "id": ("id", "playerid"),
    "first": ("first", "firstname", "forename", "givenname", "vorname", "prenom", "voornaam"),
    "last": ("last", "lastname", "surname", "familyname", "nachname", "apellido", "apellidos", "cognome", "achternaam"),
    "on": ("on", "subon", "subin", "subbedon", "cameon"),
    "off": ("off", "suboff", "subout", "subbedoff", "cameoff"),
}
"""For each field, the whole headings that name it."""
_WORDS = {
    "number": (
        *("shirt", "jersey", "uniform", "uni", "bib", "dorsal", "maillot", "trikot", "trikotnummer", "ruckennummer"),
        *("rugnummer", "kit", "number", "no", "nr", "num", "n", "#", "nummer", "numero"),
    ),
    "name": ("name", "player", "athlete", "nom", "nombre", "nome", "naam", "spieler", "joueur", "jugador", "speler"),
    "team": ("team", "club", "side", "squad", "tm", "mannschaft", "verein", "equipe", "equipo", "squadra", "ploeg"),
    "role": ("role", "position", "pos", "posn", "poste", "posicion", "ruolo", "positie"),
}
"""For each field, the words that identify it within a heading, most reliable first."""
_FILLERS = {"player", "s", "full", "display", "known", "as", "main", "primary", "playing", "current", "de", "du", "cap"}
"""Words that any heading may also contain without changing its meaning."""
_MAY_ALSO_HAVE = {"number": {"squad", "team"}, "name": set(), "team": {"name", "code", "abbr", "id"}, "role": {"name"}}
"""More words that each field's heading may contain. A heading with any other word means something else, such as "Jersey
size", "Phone number" or "Parent name"."""
_MOST_TEAMS = 4
"""A column of teams has at most this many different values: two sides, the officials, and one more."""
_MOST_PLAYERS_A_NUMBER = 3
"""In a column of shirt numbers, each number appears at most this often on average. Set by hand."""


def find_roster_columns(header: list[str]) -> dict[str, list[int]]:
    """For each field, the columns that have its best heading. More than one means that the heading is repeated."""
    ranked: dict[str, list[tuple[int, str, int]]] = {}
    for place, heading in enumerate(header):
        if found := _field(heading):
            ranked.setdefault(found[0], []).append((found[1], heading.casefold(), place))
    best = {field: min(columns, key=lambda column: (column[0], column[2])) for field, columns in ranked.items()}
    return {field: [at for _, text, at in ranked[field] if text == best[field][1]] for field in ranked}


def looks_like(cells: list[str]) -> str | None:
    """The field that a column with these cells could be: "number", "team", or None."""
    filled = Counter(cell.casefold() for cell in cells if cell)
    if 2 * filled.total() < len(cells) or not filled:
        return None
    if all(re.fullmatch(r"#? ?\d{1,2}([.,]0)?", cell) for cell in filled):
        return "number" if _MOST_PLAYERS_A_NUMBER * len(filled) >= filled.total() else None
    is_words = all(re.search(r"[^\W\d]", cell) for cell in filled)
    return "team" if is_words and 2 <= len(filled) <= min(_MOST_TEAMS, filled.total() - 1) else None


def _field(heading: str) -> tuple[str, int] | None:
    """Return the field that a heading names and the heading's rank for that field, where lower is better."""
    plain = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).replace("°", "o")).casefold()
    words = re.findall(r"[^\W_]+|#", "".join(c for c in plain if not unicodedata.combining(c)))
    for field, headings in _EXACT.items():
        if "".join(words) in headings or "".join(word for word in words if word != "player") in headings:
            return field, 0
    words = [part for word in words for part in _split_compound(word)]
    for field, marks in _WORDS.items():
        ranks = [marks.index(word) for word in words if word in marks]
        if ranks and set(words) <= {*marks, *_FILLERS, *_MAY_ALSO_HAVE[field]}:
            return field, min(ranks) + len(marks) * ("id" in words)
    return None


def _split_compound(word: str) -> list[str]:
    """Split a word that is two known words run together, such as "shirtnumber" or "teamname"."""
    known = {*_FILLERS, *(mark for marks in _WORDS.values() for mark in marks if len(mark) > 1)} - {"s"}
    halves = ([word[:at], word[at:]] for at in range(len(word)) if word not in known)
    return next((both for both in halves if set(both) <= known), [word])
