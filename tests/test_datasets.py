import functools
import hashlib
import http.server
import threading

import pooch
import pytest

import vrbehavior as vb
from tests.helpers import write
from vrbehavior import datasets

FILES = {"mr_vr_action.csv": b"one\n", "mr_vr_no_action.csv": b"two\n"}


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A server on loopback in place of the real one, and an empty cache."""
    for name, content in FILES.items():
        write(tmp_path / "served" / name, content)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.delenv("VRBEHAVIOR_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(datasets, "_BASE_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(datasets, "_SHA256", hashes)
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
        yield tmp_path / "served"
        server.shutdown()


def test_files_are_downloaded_once(served):
    assert [path.read_bytes() for path in datasets.khazoum_2025()] == list(FILES.values())
    for name in FILES:
        (served / name).unlink()
    assert [path.name for path in datasets.khazoum_2025()] == list(FILES)


def test_a_changed_download_is_refused_and_not_kept(served, tmp_path):
    write(served / "mr_vr_action.csv", "changed")
    with pytest.raises(vb.InputError, match="cannot download .*hash"):
        datasets.khazoum_2025()
    assert not list((tmp_path / "cache").rglob("*.csv"))


def test_a_changed_local_file_is_refused(tmp_path, monkeypatch):
    write(tmp_path / "khazoum-2025" / "mr_vr_action.csv", "changed")
    monkeypatch.setenv("VRBEHAVIOR_DATA", str(tmp_path))
    with pytest.raises(vb.InputError, match="differs from the file that the authors released"):
        datasets.khazoum_2025()


def test_the_example_log_is_what_the_simulator_makes():
    made = vb.synthetic.quest_log().log.to_csv(index=False, lineterminator="\n")
    assert datasets.example_log().read_text() == made
