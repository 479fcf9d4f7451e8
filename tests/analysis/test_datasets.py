import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from heterogene import InputError, datasets, read_expression
from heterogene.cli import main


class ByFileName(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return super().translate_path("/" + path.rpartition("/")[2])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def no_network(monkeypatch, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HETEROGENE_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("HETEROGENE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture
def serve(monkeypatch):
    servers = []

    def start(folder):
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(ByFileName, directory=folder))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HETEROGENE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize(
    ("name", "classes"),
    [("leukemia", {"ALL": 47, "AML": 25}), ("lymphoma", {"DLBCL": 42, "CLL": 11, "FL": 9})],
)
def test_a_download_has_the_published_values_and_is_kept(real_data, serve, name, classes):
    server = serve(real_data / "upstream")
    dataset = getattr(datasets, name)()
    assert dataset.clinical["diagnosis"].value_counts().to_dict() == classes
    reference = read_expression(real_data / name / "expression.tsv.gz")
    np.testing.assert_allclose(
        np.sort(dataset.expression, axis=None), np.sort(reference, axis=None), atol=1e-3
    )
    server.shutdown()
    server.server_close()
    assert getattr(datasets, name)().expression.equals(dataset.expression)


def test_the_demo_runs_on_a_download(real_data, serve, tmp_path):
    serve(real_data / "upstream")
    assert main(["demo", "lymphoma", "--out", str(tmp_path / "out"), "--quiet"]) == 0
    assert "diagnosis" in (tmp_path / "out" / "clinical.tsv").read_text()


def test_a_file_with_another_checksum_is_refused_and_not_kept(serve, tmp_path):
    (tmp_path / "leukemia.rda").write_text("<html>Sign in to this network</html>")
    serve(tmp_path)
    with pytest.raises(InputError, match="checksum"):
        datasets.leukemia()
    assert not list((tmp_path / "cache").iterdir())


def test_without_a_network_the_demo_says_so(tmp_path, capsys):
    assert main(["demo", "leukemia", "--out", str(tmp_path / "out")]) == 2
    assert "network" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
