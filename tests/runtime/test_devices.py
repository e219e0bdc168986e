"""Machines unlike this one. A card that fails, Arm and Windows are mocked, since none can be had in CI."""

import os
import signal
from functools import partial
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from teamsheet import Settings, TeamsheetError
from teamsheet.base import processes
from teamsheet.detection import Detections, hub_model
from teamsheet.evaluation.drawing import draw_pitch
from teamsheet.match.storage import manifest
from teamsheet.preprocess import preprocess, teacher
from teamsheet.runtime import device, hub, inference, pytorch
from teamsheet.runtime.child import ChildFaultError, run_in_child_with_progress
from tests.support.commands import teamsheet


@pytest.fixture
def card(monkeypatch):
    """A driver, and a card that torch says is available."""
    monkeypatch.setenv(device.VARIABLE, "auto")
    monkeypatch.setattr(device, "_has_driver", lambda: True)
    monkeypatch.setattr(device, "_cuda_fault", device._cuda_fault.__wrapped__)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)


def test_a_card_without_kernels_gives_way_to_the_cpu_in_one_line(card, monkeypatch, caplog):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nAnd more.")

    monkeypatch.setattr(torch, "ones", no_kernel)
    assert [pytorch.best_device().type, device.has_cuda()] == ["cpu", False]
    assert caplog.messages == [
        "Going on with the CPU, since the GPU cannot be used: "
        "CUDA error: no kernel image is available for execution on the device."
    ]
    monkeypatch.setenv(device.VARIABLE, "cuda")
    with pytest.raises(TeamsheetError, match=r"CUDA was asked for.*no kernel image"):
        device.has_cuda()


def test_preprocessing_goes_on_with_the_cpu_when_the_card_s_memory_runs_out(card, short, tmp_path, monkeypatch, caplog):
    def load_detector(*_):
        on_card = device.has_cuda()

        def detect(picture, frame):
            if on_card and frame > 20:
                raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")
            return Detections.tidy(np.array([[400.0, 200, 40, 90]]), np.ones(1), picture)

        return detect

    monkeypatch.setattr(device, "_cuda_fault", lambda: None)
    monkeypatch.setattr(teacher, "load_detector", load_detector)
    settings = Settings(tiles="1x1", appearance="colours", shortcuts=False)  # no real network can go on a mocked card
    assert preprocess([short.video], tmp_path, settings).tracklets.last.max() == 50
    assert caplog.messages == ["Going on with the CPU, since the GPU cannot be used: CUDA out of memory."]


def test_emulated_bfloat16_is_not_used(card, monkeypatch):
    monkeypatch.setattr(device, "_cuda_fault", lambda: None)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation)
    monkeypatch.setattr(torch, "autocast", lambda kind, dtype, enabled: (kind, enabled))
    assert pytorch.mixed_precision() == ("cuda", False)


def test_the_device_can_be_set(short, tmp_path):
    command = ["preprocess", short.video, "--match", tmp_path, "--set"]
    assert "Choose from: auto, cpu, cuda" in teamsheet(*command, "device=tpu", check=False).stderr
    if not device.has_cuda():
        assert "CUDA was asked for" in teamsheet(*command, "device=cuda", check=False).stderr
    teamsheet(*command, "device=cpu", "--detections", short.detections)


def die(number, progress):
    os.kill(os.getpid(), number)


@pytest.mark.parametrize(
    ("job", "error", "cause"),
    [
        (partial(die, signal.SIGKILL), TeamsheetError, "killed, as happens when memory runs out"),
        (partial(die, signal.SIGILL), TeamsheetError, "ended by SIGILL"),
        (partial(divmod, 1), ChildFaultError, "(?s)Traceback.*TypeError: unsupported operand"),
    ],
)
def test_a_child_s_failure_is_reported_as_what_it_was(job, error, cause, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    with pytest.raises(error, match=cause):
        run_in_child_with_progress(job, print)


class TwoConvolutions(torch.nn.Sequential):
    def __init__(self):
        super().__init__(torch.nn.Conv2d(3, 16, 3), torch.nn.ReLU(), torch.nn.Conv2d(16, 16, 3))

    def forward(self, pictures):
        return super().forward(pytorch.normalise(pictures))


@pytest.mark.parametrize("machine", ["x86_64", "arm64", "aarch64"])
def test_a_resnet_is_quantised_except_on_arm_and_gives_nearly_the_same(machine, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv(device.VARIABLE, "cpu")
    monkeypatch.setattr(device.platform, "machine", lambda: machine)
    torch.manual_seed(0)
    module, pictures = TwoConvolutions().eval(), draw_pitch(np.random.default_rng(0))[None, :96, :160].copy()
    network, _ = inference.load_network("two", lambda: (module, [pictures], {}), eight_bits=True)
    assert ("FakeQuantize" in next(tmp_path.rglob("model.xml")).read_text()) == (machine == "x86_64")
    exact = module(torch.tensor(pictures)).detach().numpy()
    assert np.abs(network([pictures])[0] - exact).mean() < 0.05 * np.abs(exact).mean()


def test_on_windows_a_child_gets_its_own_group_and_a_path_can_cross_drives(monkeypatch):
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(processes, "subprocess", SimpleNamespace(Popen=lambda _, **o: o, CREATE_NEW_PROCESS_GROUP=512))
    options = processes.start_child(["python"])
    assert (options.keys(), options["creationflags"]) == ({"env", "creationflags"}, 512)

    folder, video = (SimpleNamespace(resolve=partial(PureWindowsPath, at)) for at in ("C:/final", "E:/DCIM/a.mp4"))
    monkeypatch.setattr(manifest, "Path", PureWindowsPath)
    assert manifest.path_from(folder, video) == "E:/DCIM/a.mp4"


def test_a_converted_model_is_cached_by_its_revision(monkeypatch):
    keys = []
    facts = {"size": [8, 8], "classes": [], "scores_alone": False}
    monkeypatch.setattr(inference, "load_network", lambda key, *_: keys.append(key) or (None, facts))
    for _ in range(2):
        hub_model.HubModel.load(Settings().detector, (1280, 720))
    monkeypatch.setitem(hub.REVISIONS, Settings().detector, "0" * 40)
    hub_model.HubModel.load(Settings().detector, (1280, 720))
    assert keys[0] == keys[1] != keys[2]


def test_a_model_that_teaching_needs_is_missed_before_the_teacher_is_asked(short, tmp_path):
    env = {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_CACHE": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    command = ["preprocess", short.video, "--match", tmp_path / "m", "--detections", short.detections, "--masks"]
    done = teamsheet(*command, env=env, check=False)
    assert f"The model {hub.STUDENT_TRUNK} could not be loaded" in done.stderr
    assert "Asking the teacher" not in done.stderr


def test_a_network_is_converted_once_for_each_key(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv(device.VARIABLE, "cpu")
    example = [np.array([[-1, 2]], np.float32)]
    network, _ = inference.load_network("relu", lambda: (torch.nn.ReLU(), example, {}))
    assert network(example)[0].tolist() == [[0, 2]]

    def build_again():
        raise LookupError("not cached")

    assert inference.load_network("relu", build_again)[0](example)[0].tolist() == [[0, 2]]
    with pytest.raises(LookupError, match="not cached"):
        inference.load_network("another", build_again)
