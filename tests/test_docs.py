"""The docs' examples run, and the docs name what exists."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from benchmarks.peers import run_peer
from teamsheet import Roster, Settings
from teamsheet.cli import app
from teamsheet.export import FORMATS
from teamsheet.pitch.descriptions import read_pitch
from teamsheet.readers.landmark_table import read_landmark_table
from teamsheet.readers.season import read_season
from tests.support import ROOT
from tests.support.commands import teamsheet

PAGES = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")))


def block(page, language, place=0):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[place]


def test_the_python_examples(match, synthetic, unnumbered_file, monkeypatch):
    monkeypatch.chdir(match.folder.parent)
    files = {"match.mp4": synthetic.video, "boxes.txt": synthetic.detections, "truth.txt": synthetic.truth}
    for name, source in (files | {"roster.csv": unnumbered_file}).items():
        shutil.copy(source, name)
    names = {}
    exec(block("docs/python.md", "python"), names)
    assert set(names["table"].to_pandas()["player"]) == {"7"}
    assert len(Path("tracks.csv").read_text().splitlines()) == 1 + len(names["table"])

    exec(block("docs/python.md", "python", 1), names)
    assert names["scores"]["own embeddings"] != names["scores"]["own embeddings, margin sampling"]
    assert all(0 < half < whole for half, whole in names["scores"].values())


@pytest.mark.slow
def test_the_recipe_for_supervision(labelled, tmp_path):
    path = labelled.export("parquet", tmp_path / "a.parquet")
    corners, ids = json.loads(run_peer("run_recipe", block("docs/python.md", "python", 2), path))
    rows = labelled.table().to_pandas().query("frame == 25")
    assert [box[2] for box in corners] == pytest.approx(list(rows.left + rows.width))
    assert len(set(ids)) == len(rows) > 0


def test_the_shell_example(labelled, synthetic, short, monkeypatch):
    monkeypatch.chdir(labelled.folder.parent)
    files = {"roster.csv": synthetic.roster, "truth.txt": synthetic.truth, "boxes.txt": short.detections}
    for name, source in (files | {"first-half.mp4": short.video, "second-half.mp4": short.video}).items():
        shutil.copy(source, name)
    for line in block("docs/commands.md", "sh").splitlines():
        teamsheet(*shlex.split(line)[1:])
    assert json.loads(Path("semi.json").read_text())["annotations"]
    assert {row.split(",")[2] for row in Path("seven.csv").read_text().splitlines()[1:]} == {"7"}


def test_every_command_that_the_docs_show_is_understood():
    """Those that need a server run in the tests of that server."""
    blocks = "".join(re.findall(r"```sh\n(.*?)```", PAGES, re.DOTALL))
    lines = re.findall(r"teamsheet ((?!teamsheet)\w[^#\n]*)", blocks)
    commands = typer.main.get_command(app).commands
    assert len(lines) > 10
    for name, *arguments in map(shlex.split, lines):
        commands[name].make_context(name, arguments)
    assert [name for name in commands if f"`{name}" not in PAGES] == []


def test_the_season_list(tmp_path):
    (tmp_path / "season.csv").write_text(block("docs/formats.md", "csv"))
    found = [
        (fixture.name, len(fixture.videos), sum(map(len, fixture.ranges)))
        for fixture in read_season(tmp_path / "season.csv")
    ]
    assert found == [("cup final.match", 2, 2), ("away.match", 1, 0)]


def test_the_readme_s_roster(tmp_path):
    (tmp_path / "roster.csv").write_text(block("README.md", "csv"))
    assert len(Roster.read(tmp_path / "roster.csv")) == 3


def test_every_setting_and_format_is_documented():
    own_options = {"ranges", "ball", "masks"}
    assert [name for name in [*Settings.model_fields.keys() - own_options, *FORMATS] if f"`{name}`" not in PAGES] == []


def test_the_pitch_and_the_landmarks(tmp_path):
    (tmp_path / "futsal.yaml").write_text(block("docs/metres.md", "yaml"))
    assert dict(read_pitch(tmp_path / "futsal.yaml").landmarks)["left penalty spot"] == (-14, 0)
    (tmp_path / "landmarks.csv").write_text(block("docs/metres.md", "csv"))
    assert read_landmark_table(tmp_path / "landmarks.csv", 750, (1920, 1080)).tolist() == [[226, 1012.5, 431, 0, 9.15]]
