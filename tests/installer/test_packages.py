"""Each system's package, made around a small stand-in for the frozen program."""

import os
import plistlib
import shutil
import subprocess
import sys
import tarfile

import pytest
from PySide6.QtGui import QImageReader

from shipping import elf, icons, linux, macos, windows
from shipping.project import run
from system_packages import SetupError
from tests.support.program import PROGRAM

pytestmark = pytest.mark.slow

THUMBPRINT = "0123456789" * 4


def needs(*programs):
    missing = sys.platform != "linux" or not all(map(shutil.which, programs))
    return pytest.mark.skipif(missing, reason=f"needs Linux with {', '.join(programs)}")


@pytest.fixture
def frozen(tmp_path):
    folder = tmp_path / "frozen é"
    (folder / "_internal").mkdir(parents=True)
    shutil.copy(shutil.which("true"), folder / "bootmedic")
    (folder / "_internal" / "data").write_text("data", encoding="utf-8")
    return folder


@pytest.fixture
def notices(tmp_path):
    file = tmp_path / "THIRD-PARTY-NOTICES.txt"
    file.write_text("notices")
    return file


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    folder = tmp_path_factory.mktemp("linux") / "share"
    linux.write_shared_files(folder, PROGRAM)
    return folder


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Puts a script on PATH in place of another system's tool. Returns what they were told."""
    folder, log = tmp_path / "tools", tmp_path / "calls"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def add(**scripts):
        for name, script in scripts.items():
            (folder / name).write_text(f'#!/bin/sh\necho {name} "$@" >>{log}\n{script}\n')
            (folder / name).chmod(0o755)
        return lambda: log.read_text().splitlines()

    return add


@pytest.mark.parametrize(("name", "largest"), [("bootmedic.ico", 256), ("bootmedic.icns", 1024)])
def test_icons_can_be_read_back(tmp_path, name, largest):
    icons.write(tmp_path)
    reader = QImageReader(str(tmp_path / name))
    images = [reader.read() for n in range(reader.imageCount()) if reader.jumpToImage(n)]
    assert max(image.width() for image in images) == largest
    assert {i.pixelColor(i.width() // 4, i.width() // 4).name() for i in images} == {"#2563d9"}


@needs("dpkg-deb", "objdump", "appstreamcli", "desktop-file-validate")
def test_deb(frozen, share, notices, tmp_path):
    deb = linux.deb(frozen, share, notices, tmp_path / "stage", tmp_path)
    assert run("dpkg-deb", "--field", deb, "Depends").startswith("libc6 (>= 2.")
    assert all(" root/root " in line for line in run("dpkg-deb", "--contents", deb).splitlines())
    root = tmp_path / "root"
    run("dpkg-deb", "--raw-extract", deb, root)
    run("md5sum", "--check", "DEBIAN/md5sums", cwd=root)
    run(root / "usr/bin/bootmedic")
    usr = root / "usr/share"
    assert run("desktop-file-validate", usr / "applications/bootmedic.desktop") == ""
    run("appstreamcli", "validate", "--no-net", *usr.glob("metainfo/*"))
    assert (usr / "doc/bootmedic" / notices.name).read_text() == "notices"
    assert "complete " in (usr / "bash-completion/completions/bootmedic").read_text()


@needs("objdump")
def test_a_library_that_is_neither_bundled_nor_depended_on_stops_the_build(frozen):
    shutil.copy(shutil.which("bash"), frozen / "_internal")
    with pytest.raises(SetupError, match="needs libtinfo"):
        elf.debian_dependencies(frozen)


@needs("desktop-file-validate")
def test_tarball_joins_the_menu_and_leaves_it(frozen, share, notices, tmp_path, home):
    place = tmp_path / "my apps"
    place.mkdir()
    tarball = linux.tarball(frozen, share, notices, tmp_path / "portable.tar.gz")
    with tarfile.open(tarball) as archive:
        assert {member.uid for member in archive} == {0}
    run("tar", "-xf", tarball, "-C", place, "--strip-components=1")
    assert (place / "LICENSE").exists() and (place / notices.name).exists()

    run(place / "add-to-menu")
    entry = home / ".local/share/applications/bootmedic.desktop"
    assert run("desktop-file-validate", entry) == ""
    assert f'Exec="{place}/bootmedic" window %f' in entry.read_text()
    run(home / ".local/bin/bootmedic")
    run(place / "add-to-menu", "--remove")
    assert [path for path in home.rglob("*") if not path.is_dir()] == []

    odd = place.rename(tmp_path / "100% $mine")
    refusal = subprocess.run([odd / "add-to-menu"], capture_output=True, text=True)
    assert refusal.returncode == 1 and "plainer name" in refusal.stderr


@needs("makensis")
def test_windows_installer_asks_for_no_administrator_and_is_signed_with_its_uninstaller(
    frozen, notices, tmp_path, stand_in, monkeypatch
):
    calls = stand_in(signtool="")
    monkeypatch.setenv("BOOTMEDIC_SIGN_IDENTITY", THUMBPRINT)
    icons.write(tmp_path)
    setup = windows.installer(frozen, notices, tmp_path / "bootmedic.ico", tmp_path / "b-setup.exe")
    assert b'level="asInvoker"' in setup.read_bytes()
    assert [f"/sha1 {THUMBPRINT} " in call for call in calls()] == [True, True]
    assert calls()[1].endswith("setup.exe")

    stand_in(signtool="exit 1")
    with pytest.raises(SetupError, match="failed"):
        windows.installer(frozen, notices, tmp_path / "bootmedic.ico", setup)


@needs("sh")
@pytest.mark.parametrize("verdict", ["Accepted", "Invalid"])
def test_disk_image_is_signed_and_stapled_only_once_apple_accepts_it(
    frozen, notices, tmp_path, stand_in, monkeypatch, verdict
):
    calls = stand_in(ditto='cp -R "$@"', hdiutil="", codesign="", xcrun=f"echo status: {verdict}")
    monkeypatch.setenv("BOOTMEDIC_SIGN_IDENTITY", "Developer ID Application")
    monkeypatch.setenv("BOOTMEDIC_NOTARY_PROFILE", "profile")
    stage = tmp_path / "stage"
    stage.mkdir()
    steps = ["hdiutil create", "codesign --sign", "xcrun notarytool"]
    if verdict == "Accepted":
        macos.disk_image(frozen, notices, stage, tmp_path / "image.dmg")
        steps.append("xcrun stapler")
    else:
        with pytest.raises(SetupError, match="Apple refused"):
            macos.disk_image(frozen, notices, stage, tmp_path / "image.dmg")
    assert [" ".join(call.split()[:2]) for call in calls()[1:]] == steps
    assert {path.name for path in stage.iterdir()} == {
        frozen.name,
        "Applications",
        "LICENSE.txt",
        notices.name,
    }
    assert all(plistlib.loads(macos.ENTITLEMENTS.read_bytes()).values())
