"""The docs' examples run, and the docs name what exists."""

import re
import shutil

from teamsheet import Roster, Settings
from teamsheet.export import FORMATS
from tests.support import ROOT


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_python_example(match, synthetic, monkeypatch):
    monkeypatch.chdir(match.folder.parent)
    shutil.copy(synthetic.roster, "roster.csv")
    names = {}
    exec(block("docs/commands.md", "python"), names)
    assert list(names["tracks"]) == ["7"]


def test_the_readme_s_roster(tmp_path):
    (tmp_path / "roster.csv").write_text(block("README.md", "csv"))
    assert len(Roster.read(tmp_path / "roster.csv")) == 3


def test_every_setting_and_format_is_documented():
    text = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    own_options = {"ranges", "ball", "masks"}
    assert [name for name in [*Settings.model_fields.keys() - own_options, *FORMATS] if f"`{name}`" not in text] == []
