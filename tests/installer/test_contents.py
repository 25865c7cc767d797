"""What is pruned from the frozen program, on files as PyInstaller lists them on each system."""

import re
from pathlib import Path

import botocore
import pytest

from bootmedic import resources
from shipping import contents


def kept(entries, links, *, linux=False, system=()):
    listed = [entry if len(entry) == 3 else (entry[0], entry[0], entry[1]) for entry in entries]
    left = contents.pruned(
        listed, lambda file: links.get(file, ()), from_system=system.__contains__, linux=linux
    )
    return [entry[0] for entry in left]


def test_linux_keeps_only_libraries_that_something_kept_links_to():
    stays = [
        ("libpython3.11.so.1.0", "BINARY"),
        ("PySide6/QtGui.abi3.so", "EXTENSION"),
        ("PySide6/Qt/lib/libQt6Gui.so.6", "BINARY"),
        ("libQt6Gui.so.6", "PySide6/Qt/lib/libQt6Gui.so.6", "SYMLINK"),
        ("PySide6/Qt/plugins/platforms/libqxcb.so", "BINARY"),
        ("libxcb-cursor.so.0", "BINARY"),
        ("libxcb-util.so.1", "BINARY"),
    ]
    goes = [
        ("PySide6/Qt/plugins/platforms/libqvnc.so", "BINARY"),
        ("PySide6/Qt/lib/libQt6Network.so.6", "BINARY"),
        ("libQt6Network.so.6", "PySide6/Qt/lib/libQt6Network.so.6", "SYMLINK"),
        ("libX11.so.6", "BINARY"),
        ("libXau.so.6", "BINARY"),
        ("PySide6/Qt/translations/qt_de.qm", "DATA"),
    ]
    links = {
        "PySide6/QtGui.abi3.so": ["libQt6Gui.so.6"],
        "PySide6/Qt/plugins/platforms/libqxcb.so": ["libxcb-cursor.so.0", "libX11.so.6"],
        "PySide6/Qt/plugins/platforms/libqvnc.so": ["libQt6Network.so.6"],
        "libxcb-cursor.so.0": ["libxcb-util.so.1"],
        "libX11.so.6": ["libXau.so.6"],
    }
    assert kept(stays + goes, links, linux=True, system=["libX11.so.6"]) == [e[0] for e in stays]


def test_windows_names_have_backslashes_and_any_case():
    stays = [
        ("python313.dll", "BINARY"),
        (r"PySide6\plugins\platforms\qwindows.dll", "BINARY"),
        (r"PySide6\Qt6Gui.dll", "BINARY"),
        (r"botocore\data\ec2\2016-11-15\service-2.json.gz", "DATA"),
        (r"botocore\data\ec2\2016-11-15\paginators-1.json", "DATA"),
        (r"botocore\data\endpoints.json", "DATA"),
    ]
    goes = [
        (r"PySide6\opengl32sw.dll", "BINARY"),
        (r"PySide6\plugins\platforms\qdirect2d.dll", "BINARY"),
        (r"boto3\data\ec2\2016-11-15\resources-1.json", "DATA"),
        (r"botocore\data\ec2-instance-connect\2018-04-02\service-2.json.gz", "DATA"),
    ]
    links = {r"PySide6\plugins\platforms\qwindows.dll": ["QT6GUI.dll", "USER32.dll"]}
    assert kept(stays + goes, links) == [entry[0] for entry in stays]


def test_a_framework_of_macos_stays_or_goes_whole():
    def framework(name):
        folder = f"PySide6/Qt/lib/{name}.framework"
        return [
            (f"{folder}/Versions/A/{name}", "BINARY"),
            (f"{folder}/Versions/A/Resources/Info.plist", "DATA"),
            (f"{folder}/Versions/Current", "A", "SYMLINK"),
            (name, f"{folder}/Versions/A/{name}", "SYMLINK"),
        ]

    stays = [("PySide6/Qt/plugins/platforms/libqcocoa.dylib", "BINARY"), *framework("QtGui")]
    links = {stays[0][0]: ["@rpath/QtGui.framework/Versions/A/QtGui"]}
    assert kept(stays + framework("QtPdf"), links) == [entry[0] for entry in stays]


@pytest.mark.parametrize("module", ["credentials.py", "tokens.py"])
def test_every_service_that_the_aws_sdk_logs_in_with_stays(module):
    source = (Path(botocore.__file__).parent / module).read_text(encoding="utf-8")
    called = re.findall(r"(?:create_\w*client|client_creator)\([\w\s.,]*['\"]([\w-]+)", source)
    models = [f"botocore/data/{name}/2020-01-01/service-2.json.gz" for name in called]
    assert models and kept([(model, "DATA") for model in models], {}) == models


def test_the_qt_modules_that_the_window_imports_stay():
    unused = contents.unused_qt_modules(resources.FOLDER.resolve().parent / "gui")
    assert "PySide6.QtQml" in unused
    assert not {"PySide6.QtCore", "PySide6.QtWidgets", "PySide6.QtSvg"} & set(unused)
