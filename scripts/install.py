"""Install teamsheet with the given extras into .venv, at the tested versions, unless that is done already.

PYTHON names the interpreter to use. TORCH_INDEX names an index with PyTorch's CPU build, or if empty none.
This file also runs on Python 3.7, so that it can say what is wrong with an old one.
"""

import ctypes.util
import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
VERSION = (ROOT / ".python-version").read_text().strip()
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
UNSUPPORTED = {
    "darwin x86_64": "PyTorch has no builds for Intel Macs. On Apple silicon, use a Python that is built for arm64.",
    "win32 arm64": "OpenVINO has no builds for Windows on Arm.",
}
FAILED = "The installation failed; see above."
ABOUT = (
    "import json, os, platform, sys; print(json.dumps({'version': '%d.%d' % sys.version_info[:2], 'os': sys.platform, "
    "'machine': platform.machine().lower(), 'home': os.path.realpath(sys.base_prefix)}))"
)
LABEL_STUDIO_NEEDS = "import importlib.metadata as m; print(*m.requires('label-studio'), sep='\\n')"


def describe(python):
    """What interpreter a command is, or None if it is none."""
    try:
        return json.loads(subprocess.run([python, "-c", ABOUT], capture_output=True, check=True).stdout)
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None


def choose_python():
    """PYTHON, or else the one that .venv was made with, this one, or another on the PATH."""
    given = os.environ.get("PYTHON")
    for python in [given] if given else [venv_python(), sys.executable, "python" + VERSION]:
        about = describe(str(python))
        if about and about["version"] == VERSION:
            why_not = UNSUPPORTED.get("{os} {machine}".format(**about))
            return sys.exit("teamsheet cannot run on this machine. " + why_not) if why_not else (str(python), about)
    about = describe(given or sys.executable)
    found = "Python " + about["version"] if about else "PYTHON=" + given
    return sys.exit(f"teamsheet needs Python {VERSION}, not {found}. Install it, and set PYTHON to its path.")


def venv_python():
    return VENV / "Scripts" / "python.exe" if sys.platform == "win32" else VENV / "bin" / "python"


def pip(*arguments, **options):
    command = [str(venv_python()), "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", *arguments]
    return subprocess.run(command, cwd=ROOT, stdout=sys.stderr, **options).returncode == 0


def install_cpu_torch():
    """PyPI's build for Linux brings 4 GB of CUDA libraries, which are of no use without an NVIDIA driver."""
    index = os.environ.get("TORCH_INDEX", CPU_INDEX)
    if index and sys.platform == "linux" and not ctypes.util.find_library("cuda"):
        only_there = ["--isolated", "--no-deps", "--index-url", index, "--retries", "1", "--timeout", "10"]
        env = dict(os.environ, PIP_CONFIG_FILE=os.devnull)
        if not pip("torch", "torchvision", *only_there, stderr=subprocess.DEVNULL, env=env):
            print("PyTorch's CPU build cannot be had, so PyPI's is used. It takes 4.6 GB more.", file=sys.stderr)


def install_label_studio():
    """Install it alone, and return what it requires, other than the release of its SDK that it pins.

    That release holds NumPy at 2.2, which computes wrong results on Python 3.14. teamsheet brings a later SDK.
    """
    if not pip("--no-deps", "label-studio"):
        sys.exit(FAILED)
    needs = subprocess.check_output([str(venv_python()), "-c", LABEL_STUDIO_NEEDS], text=True).splitlines()
    return [each for each in needs if not each.startswith("label-studio-sdk") and "extra ==" not in each]


def install(extras):
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes())
    stamp = VENV / f".installed-{extras}-{wanted.hexdigest()[:12]}"
    python, about = choose_python()
    if describe(str(venv_python())) != about:
        shutil.rmtree(VENV, ignore_errors=True)
        if subprocess.run([python, "-m", "venv", str(VENV)], stdout=sys.stderr).returncode:
            shutil.rmtree(VENV, ignore_errors=True)
            sys.exit("The virtual environment could not be made; see above.")
    if not stamp.exists():
        print(f"Installing into {VENV}. The first time takes a few minutes.", file=sys.stderr)
        install_cpu_torch()
        needs = install_label_studio() if "studio" in extras.split(",") else []
        others = ",".join(each for each in extras.split(",") if each != "studio")
        if not pip("--no-warn-conflicts", *needs, "--editable", f".[{others}]"):
            sys.exit(FAILED)
        stamp.touch()


if __name__ == "__main__":
    install(sys.argv[1])
