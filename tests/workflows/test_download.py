import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner

from poseviewer.cli.main import main
from poseviewer.support.errors import InputError
from poseviewer.support.progress import Cancelled, Progress
from poseviewer.voting import network_files
from poseviewer.workflows import download

CONTENT = bytes(range(256)) * 1000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(self.server.status)
        self.send_header("Content-Length", self.server.length or len(self.server.content))
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        """Quiet."""


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Every test here downloads from this server on loopback, into `tmp_path`."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.content, server.length = 0, 200, CONTENT, None
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "URL", f"http://127.0.0.1:{server.server_port}/networks.task")
        monkeypatch.setattr(download, "SIZE", len(CONTENT))
        monkeypatch.setattr(download, "SHA256", hashlib.sha256(CONTENT).hexdigest())
        monkeypatch.setattr(network_files, "user_cache_path", lambda *_, **__: tmp_path)
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def test_the_command_asks_first_and_downloads_once(server):
    refused = CliRunner().invoke(main, ["download"], input="n\n")
    assert refused.exit_code and download.URL in refused.output and server.requests == 0
    assert CliRunner().invoke(main, ["download"], input="y\n").exit_code == 0
    assert network_files.download_path().read_bytes() == CONTENT
    assert CliRunner().invoke(main, ["download"]).exit_code == 0
    assert server.requests == 1


def test_a_damaged_copy_is_replaced_with_progress():
    network_files.download_path().write_bytes(CONTENT[:100])
    fractions = []
    assert download.download_network(Progress(lambda fraction, _: fractions.append(fraction))).read_bytes() == CONTENT
    assert fractions == sorted(fractions) and 0 < fractions[1] < fractions[-1] == 1


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"status": 404, "content": b""}, "the server answered 404"),
        ({"content": b"<html>Sign in to the hotel's network</html>"}, "wrong checksum"),
        ({"content": CONTENT[:1000], "length": len(CONTENT)}, "the connection failed"),
        ({"content": 5 * CONTENT}, "far more"),
    ],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, fault, cause):
    vars(server).update(fault)
    with pytest.raises(InputError, match=cause):
        download.download_network()
    assert not list(tmp_path.iterdir())


def test_cancelling_leaves_nothing(tmp_path):
    progress = Progress(lambda fraction, _: fraction > 0 and progress.cancel())
    with pytest.raises(Cancelled):
        download.download_network(progress)
    assert not list(tmp_path.iterdir())
