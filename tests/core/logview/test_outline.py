from bootmedic.core.logview.outline import outline
from bootmedic.core.model.finding import Severity
from bootmedic.core.model.logs import LogFile, LogKind

FILES = [
    LogFile("bundle/nodes/master-10/kubelet", "master-10: kubelet", LogKind.JOURNAL),
    LogFile("bundle/nodes/master-2/kubelet", "master-2: kubelet", LogKind.JOURNAL),
    LogFile("install.log", "installer", LogKind.INSTALLER),
]


def test_folders_join_sort_naturally_and_carry_the_gravest_mark():
    marked = {FILES[0].id: Severity.CAUSE, FILES[1].id: Severity.NOTE}
    installer, nodes = outline(FILES, marked).children
    assert (installer.name, installer.severity) == ("install.log", None)
    assert (nodes.name, nodes.severity) == ("bundle/nodes", Severity.CAUSE)
    assert [node.name for node in nodes.children] == ["master-2", "master-10"]


def test_the_filter_takes_words_in_any_order():
    (folder,) = outline(FILES, {}, "KUBELET master-2").children
    assert [node.file for node in folder.children] == [FILES[1]]
