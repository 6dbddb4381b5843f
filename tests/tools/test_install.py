"""What `make install` and `make deb` make of the executable under test."""

import re
import shlex
import signal
import subprocess

import pytest

import harness
from harness import HAILER, ROOT, Server, environment


def call(*command, **variables):
    done = subprocess.run(
        command, env=environment(variables), capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def install(prefix, **variables):
    return call(ROOT / "packaging/install", HAILER, prefix, **variables)


class Service(Server):
    """The command line of a unit whose files lie under `root`, on a port and a store of our own."""

    def __init__(self, unit, root, data):
        super().__init__(data)
        words = shlex.split(re.search(r"(?m)^ExecStart=(.*)", unit.read_text())[1])
        self.program, *self.words = (re.sub("^/", f"{root}/", word) for word in words)

    @property
    def arguments(self):
        return [*self.words, *super().arguments[1:]]


@pytest.fixture
def dispatches_a_ride(tmp_path, monkeypatch, cleanup):
    def check(unit, root=""):
        service = Service(unit, root, tmp_path / "data")
        assert str(ROOT) not in call("ldd", service.program)
        monkeypatch.setattr(harness, "HAILER", service.program)
        monkeypatch.chdir(tmp_path)
        cleanup.callback(service.finish)
        service.start()
        service.process.send_signal(signal.SIGHUP)  # As `systemctl reload` does.
        service.trip_in("BILLED")
        assert b"<html" in service.get("/").body

    return check


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    call(ROOT / "packaging/deb/build", HAILER, folder, DPKG_DEB_COMPRESSOR_LEVEL="0")
    (package,) = folder.glob("hailer_*.deb")
    return package


def test_the_installed_tree_dispatches_a_ride(tmp_path, dispatches_a_ride):
    prefix = tmp_path / "a prefix"
    install(prefix)
    unit = prefix / "lib/systemd/system/hailer.service"
    dispatches_a_ride(unit)
    assert "hailer" in call("man", "-M", prefix / "share/man", "hailer")
    assert unit.name not in call("systemd-analyze", "verify", "--man=no", unit)


def test_installing_again_keeps_the_config(tmp_path):
    install("/usr/local", DESTDIR=str(tmp_path))
    config = tmp_path / "usr/local/etc/hailer/hailer.conf"
    config.write_text("offer-timeout = 15s\n")
    assert "Kept" in install("/usr/local", DESTDIR=str(tmp_path))
    assert config.read_text() == "offer-timeout = 15s\n"


def test_the_packages_files_dispatch_a_ride(package, tmp_path, dispatches_a_ride):
    root = tmp_path / "root"
    call("dpkg-deb", "--raw-extract", package, root)
    dispatches_a_ride(root / "lib/systemd/system/hailer.service", root)
    assert (root / "DEBIAN/conffiles").read_text() == "/etc/hailer/hailer.conf\n"
    assert "\ndata = /var/lib/hailer\n" in (root / "etc/hailer/hailer.conf").read_text()
    assert "llhttp" in (root / "usr/share/doc/hailer/copyright").read_text()


def test_the_package_depends_on_its_libraries(package):
    depends = call("dpkg-deb", "--field", package, "Depends")
    for library in ("libuv", "libsqlite", "libssl", "libmariadb", "librdkafka", "libmurmurhash"):
        assert library in depends
