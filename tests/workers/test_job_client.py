"""The job commands' refusals, against a stand-in for the dashboard. No Ray runs here."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import rootfence as rf
from rootfence.cli import main
from rootfence.errors import InputError
from rootfence_workers.samples import random_network


class Dashboard(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response({None: 401, "Bearer right": 200}.get(self.headers["Authorization"], 403))
        self.end_headers()
        self.wfile.write(b'[{"submission_id": null}, {"submission_id": "of-another-program"}]')

    def log_message(self, *_):
        pass


@pytest.fixture
def address(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("RAY_AUTH_TOKEN", raising=False)
    monkeypatch.delenv("RAY_AUTH_TOKEN_PATH", raising=False)
    with HTTPServer(("127.0.0.1", 0), Dashboard) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("token", ["", "wrong", "two\nlines", "t\N{EM DASH}ken"])
def test_a_missing_or_wrong_token_gets_one_line(token, address, monkeypatch, capsys):
    monkeypatch.setenv("RAY_AUTH_TOKEN", token)
    assert main(["job", "list", "--address", address]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "missing or wrong" in line and "RAY_AUTH_TOKEN" in line


def test_a_token_file_is_read_as_editors_save_it(address, monkeypatch, tmp_path):
    monkeypatch.setenv("RAY_AUTH_TOKEN_PATH", str(tmp_path / "token"))
    with pytest.raises(InputError, match="cannot be read"):
        rf.Cluster(address)
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfright\r\n")
    assert rf.Cluster(address).jobs() == []


@pytest.mark.parametrize("options", [{"workers": 0}, {"time_limit": -1}, {"strategy": "best"}])
def test_bad_options_are_refused_before_anything_is_sent(options, address):
    with pytest.raises(InputError, match="must be"):
        rf.Cluster(address).submit(random_network(2), **options)
