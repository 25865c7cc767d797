"""Transfers, tunnels and exports in the window."""

import socket
import ssl
from contextlib import closing

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QListWidget

from bootmedic.core.practice.cluster import PracticeCluster
from bootmedic.core.practice.scenarios import scenario_named

pytestmark = pytest.mark.slow


def tools_of(user):
    view = user.view
    user.until(lambda: not view.session.diagnosis.snapshot.checking)
    return view.tools


@pytest.fixture
def tools(user):
    with closing(PracticeCluster(scenario_named("healthy"))) as cluster:
        yield tools_of(user.start(cluster.path, cluster.environment))
        user.close()


def listed(user):
    names = user.find(QListWidget, "Files on")
    return [names.item(row).text().split()[0] for row in range(names.count())]


def download(user, tools, path, folder):
    tools.download("master-0")
    user.fill("File or folder", path)
    user.fill("Save in", str(folder))
    user.click("Download")


@pytest.mark.quick
def test_browse_and_download_with_the_keyboard(user, tools, tmp_path, qtbot):
    assert not tools.activity.isVisible()
    tools.download("master-0")
    user.fill("Save in", str(tmp_path))
    user.until(lambda: listed(user) == ["logs", "journal.log"])
    user.fill("File or folder", "/var/home/core/logs/k")
    user.until(lambda: listed(user) == ["kubelet.log"])

    qtbot.keyClick(user.find(QListWidget, "Files on"), Qt.Key.Key_Home)
    user.click("Download")

    user.sees("Downloaded kubelet.log from master-0")
    assert "Successfully registered node" in (tmp_path / "kubelet.log").read_text()
    user.click("Dismiss")
    assert not tools.activity.isVisible()


@pytest.mark.parametrize(("choice", "name"), [("Replace", "hostname"), ("Keep", "hostname (2)")])
def test_it_asks_before_it_replaces(user, tools, tmp_path, choice, name):
    (tmp_path / "hostname").write_text("mine")
    download(user, tools, "/etc/hostname", tmp_path)
    user.sees("already exists")
    assert (tmp_path / "hostname").read_text() == "mine"

    user.click(choice)

    user.sees("Downloaded")
    assert (tmp_path / name).read_text() == "ip-192-0-2-20\n"


def test_a_file_of_roots_gets_advice(user, tools, tmp_path):
    download(user, tools, "/etc/kubernetes/kubeconfig", tmp_path)

    user.sees("core may not read /etc/kubernetes/kubeconfig on master-0. SFTP cannot use sudo")


def test_an_uploaded_folder_can_be_downloaded_again(user, tools, tmp_path):
    (tmp_path / "fix/inner").mkdir(parents=True)
    (tmp_path / "fix/inner/run.sh").write_text("true")
    (tmp_path / "back").mkdir()
    tools.upload("master-0")
    user.click("Upload")
    user.sees("Fill in both paths")
    user.fill("File or folder", str(tmp_path / "fix"))
    user.click("Upload")
    user.sees("Uploaded fix to master-0")

    download(user, tools, "fix", tmp_path / "back")

    user.sees("Downloaded fix")
    assert (tmp_path / "back/fix/inner/run.sh").read_text() == "true"


def test_one_click_opens_the_api_and_stop_closes_it(user, tools):
    tools.tunnel_to_api()
    user.click("Copy oc command")
    assert "--tls-server-name api.demo.example.com" in QApplication.clipboard().text()
    tools.tunnel_to_api()
    (row,) = tools.activity.rows
    user.click("Copy address")
    address, port = QApplication.clipboard().text().split(":")

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with context.wrap_socket(socket.create_connection((address, int(port)), 30)) as api:
        api.sendall(b"GET /readyz HTTP/1.0\r\n\r\n")
        assert b" 200 " in api.recv(100)

    tunnel = row.tunnel
    tools.stop()
    assert tunnel.ended.wait(30)


def test_a_forward_checks_its_fields_and_says_when_the_port_is_busy(user, tools):
    tools.forward_port("bootstrap")
    user.fill("To", "http")
    user.click("Open tunnel")
    user.sees("is not a port")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        user.fill("To", "192.0.2.20:22")
        user.fill("Local port", str(busy.getsockname()[1]))
        user.click("Open tunnel")
        user.sees("is already in use")

    user.click("Try again")
    user.fill("To", "192.0.2.20:22")
    user.click("Open tunnel")
    user.sees("192.0.2.20:22 via bootstrap")
    tunnel = tools.activity.rows[0].tunnel
    user.click("Close tunnel")

    assert tunnel.ended.wait(30) and not tools.activity.isVisible()


def test_copy_the_command_and_save_the_config(user, tools, tmp_path):
    tools.copy_ssh_command("master-0")
    user.sees("Copied the ssh command for master-0")
    assert QApplication.clipboard().text().endswith("core@192.0.2.20")

    tools.export_ssh_config()
    user.click("Save")
    user.form.findChild(QFileDialog).fileSelected.emit(str(tmp_path / "config"))

    user.sees("Saved the ssh_config")
    assert "ProxyJump demo-bootstrap" in (tmp_path / "config").read_text()


def test_stopping_removes_half_an_upload(user, site, tmp_path):
    home = site.cluster(masters=0).bootstrap.home
    with (tmp_path / "sparse").open("wb") as file:
        file.truncate(2 << 30)
    tools = tools_of(user.start(site.path, site.environment()))
    tools.upload("bootstrap")
    user.fill("File or folder", str(tmp_path / "sparse"))
    user.click("Upload")
    user.until(lambda: list(home.glob(".bootmedic-*")))

    tools.stop()
    tools.wait()

    assert [path.name for path in home.iterdir()] == [".ssh"]


def test_an_old_node_is_asked_about_and_a_transfer_can_be_cancelled(user, site, tmp_path):
    node = site.cluster(masters=1, version="4.12.0").masters[0]
    with (node.home / "sparse").open("wb") as file:
        file.truncate(2 << 30)
    (tmp_path / "here").mkdir()
    tools = tools_of(user.start(site.path, site.environment()))

    tools.download("master-0")
    user.sees("Log in to this cluster's nodes?")
    assert node.logins == 0
    user.click("Allow logins")
    user.fill("File or folder", "sparse")
    user.fill("Save in", str(tmp_path / "here"))
    user.click("Download")
    user.sees("of 2.1 GB")
    user.click("Cancel")

    user.sees("Cancelled sparse from master-0")
    assert not list((tmp_path / "here").iterdir())
