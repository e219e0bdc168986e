"""Servers and laptops unlike the usual one."""

import contextlib
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from teamsheet import TeamsheetError
from teamsheet.label_config import INSTRUCTIONS
from teamsheet.ml_backend.project.record import ProjectRecord
from teamsheet.ml_backend.project.studio import Studio
from tests.ml_backend.test_set_up import Misconfigured
from tests.support.browser import Screen, chromium
from tests.support.commands import Running, free_port, in_folder, wait_until

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
  access_log off; client_max_body_size 0;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port};
    location / {{ return 200 "<html>The club's home page</html>"; }}
    location /studio/ {{ proxy_pass {server}/; proxy_set_header Host $http_host; }}
  }}
}}
"""


@contextlib.contextmanager
def nginx(folder, port, server):
    def is_up():
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/")

    (folder / "nginx.conf").write_text(NGINX.format(port=port, server=server))
    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        try:
            yield wait_until(is_up)
        finally:
            proxy.terminate()


@pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx")
@pytest.mark.slow
def test_a_mac_labels_under_a_sub_path_with_a_personal_access_token(match, synthetic, roster, tmp_path):
    port = free_port()
    url = f"http://127.0.0.1:{port}/studio"
    with Misconfigured(HOST=url) as server, nginx(tmp_path, port, server.url), chromium() as browser:
        login = server.credentials
        with pytest.raises(TeamsheetError, match="does not answer as Label Studio does"):
            Studio.connect(f"http://127.0.0.1:{port}", login.token, None)
        assert Studio.connect(server.url, login.token, None).prefix == "/studio"

        screen = Screen(browser, f"{url}/user/login/", login.email, login.password, roster, platform="MacIntel")
        screen.page.request.post(f"{url}/api/token/")
        (known,) = screen.page.request.get(f"{url}/api/token/").json()  # a user has one at a time
        assert screen.page.request.post(f"{url}/api/token/blacklist/", data={"refresh": known["token"]}).ok
        token = screen.page.request.post(f"{url}/api/token/").json()["token"]
        env = {"LABEL_STUDIO_URL": url, "LABEL_STUDIO_API_KEY": token}
        arguments = ["--roster", synthetic.roster, "--media-root", server.studio.media_root]
        with Running("serve", match.folder, *arguments, log=tmp_path / "log", env=env) as running:
            (screen.url,) = running.printed(": open ")
            screen.label_all_tasks()  # which waits for the pictures
            screen.wait_for_clip()
            screen.choose("3")
            assert "Command+Enter" in INSTRUCTIONS
            screen.press_and_wait("Meta+Enter")
            assert "Alt+Enter" in INSTRUCTIONS
            screen.press_and_wait("Alt+Enter")
            assert "3" in screen.thumbnails()
            screen.page.screenshot(path=tmp_path / "sub-path.png")
        assert "Warning" not in running.output
    assert sorted(answer for _, answer in in_folder(match)) == ["3", "skipped"]
    assert ProjectRecord.read(match.folder).prefix == "/studio"


def test_the_enterprise_edition_is_refused_plainly():
    class Enterprise(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"id": 1, "edition": "Enterprise"}')

    with HTTPServer(("127.0.0.1", 0), Enterprise) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            with pytest.raises(TeamsheetError, match=r"Enterprise.*does not support"):
                Studio.connect(f"http://127.0.0.1:{server.server_port}", "a" * 40, None)
        finally:
            server.shutdown()
