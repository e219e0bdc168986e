"""The installer's choices, with interpreters that only say what they are. test_installing.py really installs."""

import json
import sys

import pytest

from scripts import install


@pytest.fixture
def python(tmp_path, monkeypatch):
    """Makes an interpreter whose environments have a pip that logs its arguments, and fails at an unknown index."""
    monkeypatch.setattr(install, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(install.ctypes.util, "find_library", lambda name: None)
    monkeypatch.setenv("TORCH_INDEX", "")
    monkeypatch.delenv("PYTHON", raising=False)

    def make(version, os="linux", machine="x86_64", home="/"):
        path, about = tmp_path / f"python{version}", {"version": version, "os": os, "machine": machine, "home": home}
        path.write_text(
            f"""#!/bin/sh
            case "$1 $2" in
            *metadata*) printf '%s\\n' 'Django (>=5.2)' 'label-studio-sdk (==2.1.2)' 'uwsgi ; extra == "uwsgi"' ;;
            -c*) echo '{json.dumps(about)}' ;;
            "-m venv") /bin/mkdir -p "$3/bin" && /bin/cp "$0" "$3/bin/python" ;;
            *) echo "{home} $*" >> {tmp_path / "log"}; case "$*" in *unreachable*) exit 1 ;; esac ;;
            esac"""
        )
        path.chmod(0o755)
        return str(path)

    return make


def installs(tmp_path):
    return (tmp_path / "log").read_text().splitlines()


def test_setting_python_afterwards_takes_effect(python, tmp_path, monkeypatch):
    for home in ("/usr", "/usr", None, "/opt"):
        monkeypatch.setenv("PYTHON", python("3.14", home=home) if home else "")
        install.install("dev")
    assert [line.split()[0] for line in installs(tmp_path)] == ["/usr", "/opt"]


def test_a_python_that_is_too_new_gives_way_to_another_on_the_path(python, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", python("3.15"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SystemExit, match=r"needs Python 3\.14, not Python 3\.15\. Install it, and set PYTHON"):
        install.install("studio")
    python("3.14", home="/other")
    install.install("studio")
    assert installs(tmp_path)[0].startswith("/other")


def test_an_intel_mac_is_refused_before_anything_is_made(python, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHON", python("3.14", "darwin"))
    with pytest.raises(SystemExit, match="Intel Macs"):
        install.install("studio")
    assert not (tmp_path / ".venv").exists()


@pytest.mark.parametrize(("index", "driver"), [("cpu-index", None), ("unreachable", None), ("cpu-index", "libcuda")])
def test_without_a_driver_the_cpu_build_is_tried_first(python, tmp_path, monkeypatch, index, driver):
    monkeypatch.setenv("PYTHON", python("3.14"))
    monkeypatch.setenv("TORCH_INDEX", index)
    monkeypatch.setattr(install.ctypes.util, "find_library", lambda name: driver)
    monkeypatch.setattr(sys, "stderr", (tmp_path / "said").open("w", buffering=1))
    install.install("studio")
    *torch, studio, rest = installs(tmp_path)
    assert [f"--index-url {index}" in line for line in torch] == [True] * (not driver)
    assert studio.endswith("--no-deps label-studio")
    assert rest.endswith("--no-warn-conflicts Django (>=5.2) --editable .[]")
    assert ("PyPI's is used" in (tmp_path / "said").read_text()) == (index == "unreachable")
