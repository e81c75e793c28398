"""`dea setup netcoredbg`, against a release on a loopback server. Its program only states a version."""

import hashlib
import io
import json
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from dea.api import data_folder
from dea.backends.dotnet import versions
from dea.cli.main import main
from dea.sessions.starting.catalog import Catalog

RELEASES = "/repos/Samsung/netcoredbg/releases"


def adapter(version):
    return f"#!/bin/sh\necho 'NET Core debugger {version}'\n".encode()


def tarball(content, name="netcoredbg/netcoredbg", link=None):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as tar:
        entry = tarfile.TarInfo(name)
        entry.size, entry.mode = len(content), 0o755
        if link:
            entry.type, entry.linkname = tarfile.SYMTYPE, link
        tar.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def zipped(content, name="netcoredbg/netcoredbg"):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        entry = zipfile.ZipInfo(name)
        entry.external_attr = 0o755 << 16
        archive.writestr(entry, content)
    return buffer.getvalue()


@pytest.fixture
def publish(tmp_path, monkeypatch):
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in files else 404)
            self.end_headers()
            self.wfile.write(files.get(self.path, b""))

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    url = f"http://127.0.0.1:{server.server_port}"
    for name, value in {"DEA_GITHUB_API": url, "no_proxy": "*", "HOME": tmp_path, "PATH": tmp_path / "bin"}.items():
        monkeypatch.setenv(name, str(value))
    for name in ("NETCOREDBG_PATH", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)

    tested = versions.netcoredbg_release()

    def publish(archive, *, as_tested=False, **changes):
        """Unless it is `as_tested`, dea is made to ask for the latest release, and knows no digest for that."""
        release = tested if as_tested else replace(tested, tag=None, sha256=None)
        monkeypatch.setattr(versions, "netcoredbg_release", lambda: release)
        asset = {
            "name": release.asset,
            "size": len(archive),
            "digest": f"sha256:{hashlib.sha256(archive).hexdigest()}",
            "browser_download_url": f"{url}/asset",
        }
        listing = f"{RELEASES}/tags/3.1.2-1054" if as_tested else f"{RELEASES}/latest"
        files.update({listing: json.dumps({"assets": [asset | changes]}).encode(), "/asset": archive})

    yield publish
    server.shutdown()
    server.server_close()


def test_it_is_downloaded_once_and_then_found(publish, capsys):
    publish(tarball(adapter("3.1.2-1")))
    assert main(["setup", "netcoredbg"]) == 0
    publish(b"not fetched again")
    assert main(["setup", "netcoredbg"]) == 0
    assert capsys.readouterr().out == "netcoredbg is installed: 3.1.2-1\nnetcoredbg is ready: 3.1.2-1\n"


def test_another_version_is_noted_and_gives_way_to_the_tested_one(publish, tmp_path, capsys, monkeypatch):
    def finding():
        capsys.readouterr()
        main(["doctor", "--json", "netcoredbg"])
        return json.loads(capsys.readouterr().out)["backends"]["netcoredbg"]

    (other := tmp_path / "bin/netcoredbg").parent.mkdir()
    other.write_bytes(adapter("3.2.0"))
    other.chmod(0o755)
    assert "tested against 3.1.2-1. To use that, run dea setup netcoredbg" in finding()["note"]
    publish(archive := tarball(adapter("3.1.2-1")), as_tested=True)
    assert main(["setup", "netcoredbg"]) == 1  # though the listing vouches for it, this is not the tested archive
    assert "has the SHA-256 digest" in capsys.readouterr().err
    assert main(["setup", "netcoredbg", "--sha256", hashlib.sha256(archive).hexdigest()]) == 0
    assert (finding()["version"], "tested against" in finding().get("note", "")) == ("3.1.2-1", False)
    monkeypatch.setenv("NETCOREDBG_PATH", str(other))
    assert "unset NETCOREDBG_PATH" in finding()["note"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"digest": "sha256:" + "0" * 64}, "has the SHA-256 digest"),
        ({"digest": None}, "--sha256"),
        ({"name": "another.zip"}, "no such file"),
        ({"browser_download_url": "file:///nowhere"}, "not secure"),
    ],
)
def test_a_download_that_cannot_be_trusted_installs_nothing(publish, capsys, changes, cause):
    publish(tarball(adapter("3.2.0")), **changes)
    assert main(["setup", "netcoredbg"]) == 1
    assert cause in capsys.readouterr().err
    assert not list(data_folder("netcoredbg").parent.iterdir())


@pytest.mark.usefixtures("publish")
@pytest.mark.parametrize(
    "bad",
    [
        tarball(b"x", "../../escaped"),
        tarball(b"", "netcoredbg/escaped", link="../../../.."),
        zipped(b"x", "../../escaped"),
        tarball(adapter("9"))[:60],
        tarball(b"built for another machine"),
    ],
    ids=["tar path", "tar link", "zip path", "truncated", "does not run"],
)
def test_from_a_file_and_a_bad_one_keeps_what_was_there(tmp_path, capsys, bad):
    archive = tmp_path / "archive"
    archive.write_bytes(zipped(adapter("3.1.2-1")))
    assert main(["setup", "netcoredbg", "--from", str(archive)]) == 0
    archive.write_bytes(bad)
    assert main(["setup", "netcoredbg", "--from", str(archive)]) == 1
    assert main(["setup", "netcoredbg"]) == 0
    assert capsys.readouterr().out.endswith("netcoredbg is ready: 3.1.2-1\n")
    assert not list(tmp_path.rglob("escaped"))


@pytest.mark.usefixtures("publish")
def test_an_interrupted_upgrade_keeps_what_was_there(tmp_path, monkeypatch):
    (archive := tmp_path / "archive").write_bytes(zipped(adapter("3.1.2")))
    assert main(["setup", "netcoredbg", "--from", str(archive)]) == 0
    (installed,) = data_folder("netcoredbg").glob("*/netcoredbg")
    check = Catalog.check

    def interrupt_the_new_one(catalog, backend):
        if installed.read_bytes() == adapter("9"):
            raise KeyboardInterrupt
        return check(catalog, backend)

    monkeypatch.setattr(Catalog, "check", interrupt_the_new_one)
    archive.write_bytes(zipped(adapter("9")))
    assert main(["setup", "netcoredbg", "--from", str(archive)]) == 130
    assert installed.read_bytes() == adapter("3.1.2")


@pytest.mark.usefixtures("publish")
def test_sharpdbg_is_left_to_dotnet_tool(tmp_path, capsys, monkeypatch):
    for name in ("SHARPDBG_PATH", "DOTNET_ROOT"):
        monkeypatch.delenv(name, raising=False)
    (dotnet := tmp_path / "bin/dotnet").parent.mkdir()
    dotnet.write_text('#!/bin/sh\necho "asked for $*"\nexit 1\n')
    dotnet.chmod(0o755)
    assert main(["setup", "sharpdbg"]) == 1
    assert "asked for tool update -g SharpDbg.Cli --version 0.1.16" in capsys.readouterr().err
