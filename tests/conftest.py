import os
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings

from teamsheet import Loop, Match, Roster
from teamsheet.evaluation.annotator import Annotator
from teamsheet.evaluation.synthetic import SyntheticMatch
from teamsheet.evaluation.truth import Truth
from teamsheet.preprocess import preprocess
from tests.support import NAMES

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate],  # shrinking a failure of the state machine takes minutes
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Of two workers, one has the tests that share a server. The other has those that keep a core busy for long."""
    groups = {"ml_backend": "server"} | dict.fromkeys(("workflows", "preprocess", "detection", "deployment"), "heavy")
    for item in items:
        item.add_marker(pytest.mark.xdist_group(groups.get(item.path.parent.name, item.path.stem)))


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """No test sees the user's own servers or data."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("LABEL_STUDIO_")]:
            patch.delenv(name)
        folder = tmp_path_factory.mktemp("home")
        patch.setenv("TEAMSHEET_HOME", str(folder))
        yield folder


@pytest.fixture(scope="session")
def synthetic(tmp_path_factory):
    return SyntheticMatch.generate(tmp_path_factory.mktemp("synthetic"), seconds=24)


@pytest.fixture(scope="session")
def short(tmp_path_factory):
    return SyntheticMatch.generate(tmp_path_factory.mktemp("short"), seconds=2, team_size=4)


@pytest.fixture(scope="session")
def roster(synthetic):
    return Roster.read(synthetic.roster)


@pytest.fixture(scope="session")
def original(synthetic, roster, tmp_path_factory):
    """The preprocessed synthetic match. Tests that change a match take `match`."""
    made = preprocess([synthetic.video], tmp_path_factory.mktemp("original"), detections=synthetic.detections)
    Loop(made, roster)
    return made


@pytest.fixture
def match(original, tmp_path):
    return Match.open(shutil.copytree(original.folder, tmp_path / "final"))


@pytest.fixture(scope="session")
def truth(synthetic, original, roster):
    return Truth.read(synthetic.truth, original.manifest.frames, roster)


@pytest.fixture(scope="session")
def annotator(original, truth):
    return Annotator(original, truth)


@pytest.fixture(scope="session")
def unnumbered(roster):
    """With this roster, the names come from the labels alone."""
    return Roster.of([replace(player, number="") for player in roster])


@pytest.fixture(scope="session")
def unnumbered_file(unnumbered, tmp_path_factory):
    path = tmp_path_factory.mktemp("unnumbered") / "roster.csv"
    path.write_text("id,name,team,role\n" + "".join(f"{p.id},{p.name},{p.team},{p.role}\n" for p in unnumbered))
    return path


@pytest.fixture
def loop(original, unnumbered):
    return Loop(original, unnumbered)


@pytest.fixture
def labelled(match, roster, unnumbered, annotator):
    """A match folder with a roster and a label for each player."""
    asking, loop = Loop(match, unnumbered), Loop(match, match.adopt_roster(roster))  # nobody is named by his number
    for _ in roster:
        (tracklet,) = asking.suggest(1)
        asking.label(tracklet, annotator.answer(tracklet))
    loop.set_labels(asking.labels)
    match.write_labels(loop.labels)
    match.write_naming(loop.naming)
    return match


@pytest.fixture(scope="session")
def swapped(original, annotator, tmp_path_factory):
    """A match in which one tracklet goes over to another player halfway, as after a bad link."""
    folder = shutil.copytree(original.folder, tmp_path_factory.mktemp("swapped") / "match")
    tracklets, crops, features = original.tracklets, original.crops, np.array(original.features)
    one, two = np.argsort(-tracklets.lengths)[:2]
    frame = (max(tracklets.first[[one, two]]) + min(tracklets.last[[one, two]])) // 2
    frames = np.arange(frame, tracklets.last[one] + 1)
    boxes = tracklets.boxes.copy()
    boxes[tracklets.box_index(one, frames)] = boxes[tracklets.box_index(two, np.minimum(frames, tracklets.last[two]))]
    late = (crops.rows == one) & (crops.frames >= frame)
    features[late] = np.resize(features[crops.rows == two], features[late].shape)
    replace(tracklets, boxes=boxes).save(folder / "tracklets.npz")
    np.save(folder / "features.npy", features)
    return SimpleNamespace(match=Match.open(folder), tracklet=int(tracklets.ids[one]), frame=frame)


@pytest.fixture
def awkward(labelled, roster):
    """A labelled match whose players have names that must stay text."""
    labelled.adopt_roster(
        Roster.of([replace(p, number="", name=name) for p, name in zip(roster, NAMES * 2, strict=True)])
    )
    return labelled
