"""The Dockerfile, built by buildah with no engine. Its base is stood in for by Debian with this Python copied in."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from teamsheet.ml_backend.embedded.process import EmbeddedStudio
from tests.support import ROOT
from tests.support.commands import Api, Running

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {', '.join(programs)}")


@needs("hadolint")
def test_hadolint_finds_nothing():
    done = subprocess.run(["hadolint", ROOT / "Dockerfile"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def output(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@pytest.fixture
def buildah(tmp_path):
    yield ["buildah", f"--root={tmp_path / 'images'}", f"--runroot={tmp_path / 'run'}", "--storage-driver=vfs"]
    shutil.rmtree(tmp_path / "images")


def make_base(buildah):
    """It trusts the certificates that this machine does, and installs from where this machine would."""
    container = output(*buildah, "from", "scratch")
    root = Path(output(*buildah, "mount", container))
    output("debootstrap", "--variant=minbase", "--include=ca-certificates,libpython3-stdlib", "bookworm", root)
    python = Path(sys.base_prefix).resolve()
    shutil.copytree(python, root / python.relative_to("/"), symlinks=True, dirs_exist_ok=True)
    output("chroot", root, python / "bin" / "python3", "-m", "venv", "/opt/python")
    bundle = "etc/ssl/certs/ca-certificates.crt"
    shutil.copy(f"/{bundle}", root / bundle)
    env = {name: value for name, value in os.environ.items() if name.startswith("PIP_")}
    env |= {"PIP_CERT": f"/{bundle}", "PATH": "/opt/python/bin:/usr/sbin:/usr/bin"}
    output(*buildah, "config", *(f"--env={name}={value}" for name, value in env.items()), container)
    return output(*buildah, "commit", "--quiet", "--rm", container)


@needs("buildah", "debootstrap")
@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_the_image_serves_the_demo_as_a_user_and_is_healthy(buildah, tmp_path):
    index = os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple")
    wheels = [f"--volume={at}:{at}:ro" for at in os.environ.get("PIP_FIND_LINKS", "").split() if Path(at).is_dir()]
    build = ["build", "--isolation=chroot", "--format=docker", "--tag=teamsheet", f"--build-arg=TORCH_INDEX={index}"]
    output(*buildah, *build, *wheels, f"--from={make_base(buildah)}", ROOT)
    config = json.loads(output(*buildah, "inspect", "--type=image", "teamsheet"))["Docker"]["config"]
    container = output(*buildah, "from", "--pull=never", "teamsheet")

    with EmbeddedStudio(0) as server:
        media = server.studio.media_root
        media.chmod(0o775)
        env = {"LABEL_STUDIO_URL": server.url, "LABEL_STUDIO_API_KEY": server.credentials.token}
        run = [*buildah, "run", "--isolation=chroot", f"--volume={media}:{media}"]
        inside = [
            *run,
            *(f"--env={name}={value}" for name, value in env.items()),
            "--user=4321:0",
            container,
            *config["Entrypoint"],
        ]
        assert output(*run, container, "id", "-u") == "1001"
        health = [*run, container, *config["Healthcheck"]["Test"][1:]]
        assert subprocess.run(health, capture_output=True).returncode != 0
        arguments = ["--seconds", 3, "--media-root", media, "--backend-url", "http://127.0.0.1:9090"]
        with Running("demo", *arguments, log=tmp_path / "log", program=inside) as running:
            output(*health)
            api = Api(server.url, server.credentials.token, running.printed(": open ")[0].split("/")[-2])
            api.answer(api.next_task()["id"], "1")
            assert "Labels: 1" in api.next_task()["data"]["note"]
