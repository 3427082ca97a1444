"""The server as a process."""

import socket
import subprocess
import sys
import urllib.request

from support.browser import serving
from support.command import command
from support.reference import ROOT, case_path


def test_a_port_in_use_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        words = [sys.executable, ROOT / "app.py", "--no-browser", "--port", str(taken.getsockname()[1])]
        ended = subprocess.run(words, capture_output=True, text=True, timeout=120, check=False)
    assert (ended.returncode, ended.stderr.count("\n"), "is in use" in ended.stderr) == (2, 1, True)


def test_an_unreadable_file_is_named_before_anything_is_served(tmp_path):
    outcome = command(tmp_path / "absent.pb", "--no-browser")
    assert (outcome.status, "absent.pb" in outcome.err) == (2, True)


def test_stopping_leaves_no_upload_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="g"\r\n\r\n%s\r\n--b--\r\n'
    with serving() as url:
        headers = {"Content-Type": "multipart/form-data; boundary=b"}
        request = urllib.request.Request(
            f"{url}api/upload", part % case_path("cond_simple").read_bytes(), headers
        )
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
        assert list(tmp_path.glob("passlens-*/*/g"))
    assert list(tmp_path.glob("passlens-*")) == []
