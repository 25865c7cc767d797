"""A terminal through a debug pod, in the real window, on the practice cluster."""

from contextlib import closing

import pytest
from PySide6.QtWidgets import QPushButton

from bootmedic.core.model.route_tree import route_tree
from bootmedic.core.practice.cluster import PracticeCluster
from bootmedic.core.practice.scenarios import scenario_named
from tests.gui.test_terminals import panes, pick, shows, type_into

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster():
    with closing(PracticeCluster(scenario_named("marked-node"))) as started:
        yield started


def ask_for_pod(user, cluster, **options):
    user.start(cluster.path, cluster.environment, **options)
    user.until(lambda: (kube := user.view.session.diagnosis.snapshot.kube) and kube.nodes)
    user.window.run_command("debug-pod")
    pick(user, "master-0")
    user.sees("oc debug node/ip-192-0-2-20")


def test_a_pod_is_confirmed_gives_a_shell_and_routes_and_goes_when_the_shell_ends(user, cluster):
    world = cluster.world
    world.dropped.add(world.bootstrap.public)
    ask_for_pod(user, cluster)
    assert world.api.pods.objects == {}
    user.click("Apply")
    (pane,) = panes(user)
    type_into(user, pane, "echo in-the    pod\n")
    shows(user, pane, "in-the pod")
    assert user.view.terminals.page.tab.title == "master-0 (debug pod)"

    def route():
        best = user.view.session.diagnosis.snapshot.rows["master-2"][1].best
        return best and best.state.works and best.route

    user.until(lambda: route() == ("a debug pod on master-0",))
    assert user.view.fixes.openings == []
    tree = route_tree(user.view.session.diagnosis)
    pod = next(node for node in tree.children if node.title == "Debug pod")
    assert "master-2" in [node.title for node in pod.children]
    type_into(user, pane, "exit\n")
    user.sees("The debug pod was removed.")
    assert world.api.pods.objects == {}
    user.until(lambda: not route())

    user.click("New pod")
    user.click("Apply")
    panes(user, 2)
    user.window.run_command("close-terminal")
    user.until(lambda: world.api.pods.objects == {})


def test_quitting_removes_the_pod(user, cluster):
    ask_for_pod(user, cluster)
    user.click("Apply")
    panes(user)
    assert len(cluster.world.api.pods.objects) == 2
    user.close()
    user.qtbot.waitUntil(lambda: cluster.world.api.pods.objects == {}, timeout=30_000)


def test_read_only_gives_the_command_instead(user, cluster):
    ask_for_pod(user, cluster, read_only=True)
    user.sees("read-only")
    assert user.matching(QPushButton, "Apply") == []
