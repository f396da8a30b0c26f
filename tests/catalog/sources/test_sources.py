import hashlib
import socket
import threading
import time
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from typing import ClassVar

import pytest

from catalog import sources
from catalog.study.sources import built_in_studies, public_files
from solvers.errors import EtcflowError
from tasks.studies import FetchData
from tests.runs import build

CONTENT = b"temperature,growth\n20,0.1\n"


class Moody(SimpleHTTPRequestHandler):
    """Answers with each of `mishaps`, a status and headers, and then with the file."""

    mishaps: ClassVar[list] = []
    asked: ClassVar[list] = []

    def do_GET(self):
        self.asked.append(time.monotonic())
        if not self.mishaps:
            return super().do_GET()
        status, headers = self.mishaps.pop(0)
        if status:
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(CONTENT[:5])


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The one file of the data folder `toy`, as a local server has it."""
    published = tmp_path / "www/lab/repo/abc/a b [1].csv"
    published.parent.mkdir(parents=True)
    published.write_bytes(CONTENT)
    digest = hashlib.sha256(CONTENT).hexdigest()
    (tmp_path / "toy.tsv").write_text(
        "file\trepository\tcommit\tpath\tsha256\tlicence\tcredit\n"
        f"sub/rates.csv\tlab/repo\tabc\ta b [1].csv\t{digest}\tMIT\tnobody\n"
    )
    handler = partial(Moody, directory=tmp_path / "www")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(sources, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(sources, "REGISTRY", tmp_path)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("ETCFLOW_DATA", raising=False)
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("catalog.sources.download.BACKOFF_SECONDS", 0)
        Moody.mishaps, Moody.asked = [], []
        yield published
        server.shutdown()


def test_downloads_once_into_the_working_folder(served, tmp_path):
    path = sources.fetch("toy", "sub/rates.csv")
    assert path == tmp_path / "data/toy/sub/rates.csv"
    assert path.read_bytes() == CONTENT
    served.unlink()
    assert sources.fetch("toy", "sub/rates.csv") == path


def test_a_wrong_download_is_not_kept(served, tmp_path):
    served.write_bytes(b"something else")
    with pytest.raises(EtcflowError, match="wrong checksum"):
        sources.fetch("toy", "sub/rates.csv")
    assert not list((tmp_path / "data/toy/sub").iterdir())


def test_an_edited_copy_is_refused_and_left_alone(served):
    path = sources.fetch("toy", "sub/rates.csv")
    path.write_text("my edit")
    with pytest.raises(EtcflowError, match="differs from the published file"):
        sources.fetch("toy", "sub/rates.csv")
    assert path.read_text() == "my edit"


def test_offline_error_names_file_address_and_place(served, tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(sources, "HOST", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(EtcflowError, match="cannot be reached") as error:
            sources.fetch("toy", "sub/rates.csv")
    assert f"{sources.HOST}/lab/repo/abc/a%20b%20%5B1%5D.csv" in str(error.value)
    assert str(tmp_path / "data/toy/sub/rates.csv") in str(error.value)


def test_a_file_gone_from_the_server(served):
    served.unlink()
    with pytest.raises(EtcflowError, match="answered 404"):
        sources.fetch("toy", "sub/rates.csv")
    assert len(Moody.asked) == 1


HUNG_UP, CUT_SHORT = (None, {}), (200, {"Content-Length": len(CONTENT)})


def test_a_download_outlasts_a_busy_server_and_waits_as_asked(served, caplog):
    Moody.mishaps = [(429, {"Retry-After": 1}), (502, {}), HUNG_UP, CUT_SHORT, (503, {})]
    assert sources.fetch("toy", "sub/rates.csv").read_bytes() == CONTENT
    assert len(Moody.asked) == 6 and Moody.asked[1] - Moody.asked[0] >= 1
    assert "trying again in 1 s" in caplog.text


@pytest.mark.parametrize(
    ("mishap", "requests", "message"),
    [
        ((503, {}), 6, "answered 503"),
        (CUT_SHORT, 3, "broke off 3 times"),
        ((429, {"Retry-After": 3600}), 1, "asks for a wait of 3600 s"),
    ],
)
def test_the_retries_end(mishap, requests, message, served, tmp_path):
    Moody.mishaps = [mishap] * 20
    with pytest.raises(EtcflowError, match=message):
        sources.fetch("toy", "sub/rates.csv")
    assert len(Moody.asked) == requests and not list((tmp_path / "data/toy/sub").iterdir())


def test_fetch_data_fills_the_named_folder(served, tmp_path, monkeypatch):
    monkeypatch.setenv("ETCFLOW_DATA", str(tmp_path / "staged"))
    assert build(FetchData(study="toy"))
    assert (tmp_path / "staged/toy/sub/rates.csv").read_bytes() == CONTENT


def test_a_studys_downloads_are_known_without_downloading(tmp_path, monkeypatch):
    monkeypatch.setenv("ETCFLOW_DATA", str(tmp_path))
    counts = {name: len(public_files(name)) for name in built_in_studies()}
    assert counts == {
        "demo": 0,
        "ecoli": 4,
        "marxianus": 2,
        "yeast": 6,
        "yeast-kcats": 3,
        "yeast-omics": 8,
    }
    assert not list(tmp_path.iterdir())


def test_every_registered_checksum_is_the_published_files(shared_dir):
    files = public_files("all")
    assert len(files) > 50
    for folder, file in files:
        path = shared_dir / "data" / folder / file
        assert sources.checksum(path) == sources.source(folder, file).sha256
