"""One case is one cluster."""

import gzip
import re
from itertools import combinations_with_replacement
from pathlib import Path

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import Choice, SeveralCases, UnusableInput
from bootmedic.core.sources.cases import clues, evidence_index
from bootmedic.core.sources.cases.identity import Identity
from bootmedic.core.sources.install_dir import read_install_directory
from bootmedic.core.sources.locate import locate, locate_text
from bootmedic.core.sources.logs import members
from tests.support import evidence as e
from tests.support import install_dirs as d
from tests.support.log_bundles import found_in, journal, packed, under

BUNDLES = [e.log_bundle, e.agent_gather, e.must_gather, e.own_bundle]
KINDS = [*BUNDLES, e.install, e.loose_installers_log]
FORMS = ["folder", "tar:gz", "zip"]


@pytest.fixture(params=FORMS)
def queue(request, tmp_path):
    """Puts the files into a folder or an archive, and gives its path."""

    def put(files):
        if request.param == "folder":
            return d.write(tmp_path / "queue", files)
        return d.write(tmp_path, {"queue": packed(request.param, files)}) / "queue"

    return put


def cases_in(path, cancel):
    """The cases at a path, each with a path of its own."""
    try:
        label = locate(path, cancel).label
    except SeveralCases as several:
        return several.choices
    return [Choice(label, Path(label).name)]


def read_of(location):
    """Whose logs are read."""
    text = b"".join(found_in(location).texts.values()).decode()
    return sorted(set(re.findall(e.mark(r"(\w+)"), text)))


def cases(path):
    """Whose logs each of the listed paths gives."""
    return [read_of(d.read(choice.path).location) for choice in cases_in(str(path), CancelToken())]


@pytest.mark.parametrize("form", ["folder", "tar:gz"])
@pytest.mark.parametrize(("one", "other"), list(combinations_with_replacement(KINDS, 2)))
@pytest.mark.slow
def test_two_clusters_are_two_cases_that_each_open_alone(queue, one, other, form):
    path = queue(e.placed("a", one("alpha"), form) | e.placed("b", other("beta"), form))

    with pytest.raises(SeveralCases):
        d.read(path)
    assert cases(path) == [["alpha"], ["beta"]]


@pytest.mark.parametrize("form", ["folder", "tar:gz"])
@pytest.mark.parametrize("known", [True, False])
def test_the_pieces_of_one_cluster_are_one_case(queue, form, known):
    files = {}
    for number, kind in enumerate([*BUNDLES, e.loose_installers_log]):
        files |= e.placed(f"part{number}", kind("alpha", known), form)

    logs = found_in(queue(files)).texts.values()

    assert sum(e.mark("alpha").encode() in text for text in logs) == 5


def test_a_case_whose_pieces_lie_among_anothers_has_them_all(queue):
    files = {}
    for name in ("alpha", "beta"):
        files |= e.placed(f"log-bundle-{name}", e.log_bundle(name), "tar:gz")
        files |= e.placed(f"must-gather-{name}", e.must_gather(name), "folder")
        files[f"{name}.log"] = e.installers_log(name)

    alpha, beta = cases_in(str(queue(files)), CancelToken())

    assert alpha.summary == "alpha-x7k2p: log bundle, must-gather, installer's log"
    directory = d.read(beta.path)
    texts = found_in(directory.location).texts.values()
    assert sum(e.mark("beta").encode() in text for text in texts) == 3
    assert read_of(directory.location) == ["beta"]
    assert (directory.cluster.name, directory.location.label) == ("beta", beta.path)


def test_a_log_that_names_no_cluster_goes_with_its_folder(queue):
    files = under("a/one/", e.log_bundle("alpha")) | under("b/two/", e.log_bundle("beta"))
    logs = {"a/kubelet.log": "near", "kubelet.log": "between"}
    files |= {path: journal(e.mark(word), host="localhost") for path, word in logs.items()}

    assert cases(queue(files)) == [["alpha", "near"], ["beta"], ["between"]]


@pytest.mark.parametrize("kind", [*BUNDLES, e.install])
@pytest.mark.parametrize("known", [True, False])
def test_a_second_of_a_kind_that_names_no_cluster_is_a_case_of_its_own(queue, kind, known):
    files = under("a/", kind("alpha", known)) | under("b/", kind("beta", known=False))

    assert cases(queue(files)) == [["alpha"], ["beta"]]


@pytest.mark.parametrize(
    ("hosts", "expected"),
    [
        (("rack4-u12", "rack4-u12"), [["first", "second"]]),
        (("rack4-u12", "rack9-u30"), [["first"], ["second"]]),
        (("bootstrap", "bootstrap"), [["first"], ["second"]]),
        (("demo-x7k2p-bootstrap", "demo-x7k2p-master-0"), [["first", "second"]]),
    ],
)
def test_host_names_unite_bundles_unless_any_cluster_has_them(queue, hosts, expected):
    files = under("a/", e.log_bundle("first", False, hosts[0]))
    files |= under("b/", e.log_bundle("second", False, hosts[1]))

    assert cases(queue(files)) == expected


@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize(
    ("archive", "folder"), [("sent.tgz", "sent/"), ("sent.tgz", ""), ("x/sent.tgz", "y/")]
)
def test_a_bundle_beside_its_unpacked_copy_is_one_case(queue, known, archive, folder):
    bundle = under("log-bundle-20250102040000/", e.log_bundle("alpha", known))

    assert cases(queue({archive: packed("tar:gz", bundle)} | under(folder, bundle))) == [["alpha"]]


def test_two_clusters_of_one_name_differ_by_their_ids(queue):
    files = under("a/", e.must_gather("demo")) | under("b/", e.must_gather("demo", suffix="9zz4q"))

    found = cases_in(str(queue(files | {"create.log": e.installers_log("demo")})), CancelToken())

    assert [choice.summary.partition(":")[0] for choice in found] == [
        "demo-x7k2p",
        "demo-9zz4q",
        "demo.example.com",  # it could be either's
    ]


def test_a_single_nodes_earlier_bundle_is_part_of_its_bundle(queue):
    bundle = e.log_bundle("alpha", known=False)

    assert cases(queue(bundle | under("log-bundle-bootstrap/", bundle))) == [["alpha"]]


def test_a_bundle_of_ours_opens_whole_whatever_it_holds(queue):
    files = e.own_bundle("alpha") | under("other-logs/b/", e.log_bundle("beta"))

    assert cases(queue(under("top/", files))) == [["alpha", "beta"]]


@pytest.mark.parametrize("name", ["all.tgz", "must-gather.tgz", "log-bundles.zip"])
def test_an_archive_in_a_folder_can_hold_several_cases(tmp_path, name):
    files = under("a/", e.must_gather("alpha")) | under("b/", e.must_gather("beta"))
    archive = packed("zip" if name.endswith("zip") else "tar:gz", files)

    assert cases(d.write(tmp_path, {name: archive})) == [["alpha"], ["beta"]]


def test_a_case_that_is_gone_is_not_replaced_by_the_other(queue):
    path = queue(under("b/", e.log_bundle("beta")))

    with pytest.raises(UnusableInput, match="a is not one case"):
        d.read(f"{path}#a")


def test_a_real_name_may_hold_the_mark(tmp_path):
    d.write(tmp_path, under("case/", e.install("alpha")) | under("case#2/", e.install("beta")))

    assert d.read(tmp_path / "case#2").cluster.name == "beta"


def test_piped_cases_must_be_saved_first():
    files = under("a/", e.log_bundle("alpha")) | under("b/", e.log_bundle("beta"))

    with pytest.raises(UnusableInput, match=r"2 separate installs\. Save it to a file"):
        locate_text(packed("tar", files), "standard input")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", BUNDLES)
def test_another_clusters_bundle_in_an_install_is_left_out_and_named(queue, kind, form):
    stray = e.placed("log-bundle-b", kind("beta"), form)
    own = e.placed("log-bundle-a", kind("alpha"), form)

    directory = d.read(queue(e.install("alpha") | own | stray))

    found = found_in(directory.location)
    assert read_of(directory.location) == ["alpha"]
    assert sum(e.mark("alpha").encode() in text for text in found.texts.values()) == 2
    (named,) = (w for w in directory.warnings if "another cluster" in w.detail)
    assert named.file == next(iter(stray)).partition("/")[0]
    assert "beta" not in named.detail


def test_a_bundle_that_names_no_cluster_belongs_to_the_install_that_it_lies_in(queue):
    files = e.install("alpha") | under("log-bundle-b/", e.log_bundle("nameless", known=False))

    assert cases(queue(files)) == [["alpha", "nameless"]]


def test_an_install_that_names_no_cluster_takes_neither_of_two(queue):
    files = e.install("own", known=False) | under("log-bundle-a/", e.log_bundle("alpha"))

    directory = d.read(queue(files | under("log-bundle-b/", e.log_bundle("beta"))))

    assert read_of(directory.location) == ["own"]
    assert d.warned(directory) >= {"log-bundle-a", "log-bundle-b"}


@pytest.mark.parametrize(("whose", "read"), [("alpha", ["alpha"]), ("beta", [])])
def test_another_clusters_log_never_stands_in_for_a_lost_one(queue, whose, read):
    files = d.without(e.install("alpha"), d.LOG) | {"create.log": e.installers_log(whose)}

    directory = d.read(queue(files))

    assert read_of(directory.location) == read
    assert ("create.log" in d.warned(directory)) == (not read)
    assert directory.cluster.domain == ("alpha.example.com" if read else None)


def test_a_stray_is_noticed_when_it_comes_and_forgotten_when_it_goes(tmp_path):
    before = d.read(d.write(tmp_path, e.install("alpha")))

    d.write(tmp_path, {"beta.log": e.installers_log("beta")})
    during = read_install_directory(before.location, CancelToken())
    assert (read_of(during.location), "beta.log" in d.warned(during)) == (["alpha"], True)

    (tmp_path / "beta.log").unlink()
    assert read_install_directory(during.location, CancelToken()).warnings == before.warnings


def test_a_bundle_of_the_cluster_outside_its_install_directory_is_named(tmp_path):
    gather = e.placed("must-gather", e.must_gather("alpha"), "tar:gz")

    directory = d.read(d.write(tmp_path, under("a/", e.install("alpha")) | gather))

    assert directory.location.folder == tmp_path / "a"
    assert "must-gather.tgz" in d.warned(directory)


@pytest.fixture
def large_tar(monkeypatch):
    """A must-gather of alpha, and then other files, further on than a quick scan goes."""
    monkeypatch.setattr(evidence_index, "QUICK_SCAN_BYTES", 1)
    late = {"a/namespaces/n/pods/p/c/c/logs/current.log": e.mark("late")}
    first = under("a/", e.must_gather("alpha")) | late
    return lambda files: packed("tar:gz", first | under("b/", files))


@pytest.fixture
def passes(monkeypatch):
    """How often the end of `large_tar`'s must-gather was unpacked."""
    seen, safe = [], members._safe
    monkeypatch.setattr(members, "_safe", lambda name: seen.append(name) or safe(name))
    return lambda: seen.count("a/namespaces/n/pods/p/c/c/logs/current.log")


@pytest.mark.parametrize("opened", ["", "must-gather.tgz"])
def test_opening_unpacks_a_tar_once(tmp_path, large_tar, passes, opened):
    d.write(tmp_path, {"must-gather.tgz": large_tar({})})

    locate(str(tmp_path / opened), CancelToken())

    assert passes() == 1


def test_a_tar_beside_the_only_install_is_not_unpacked(tmp_path, large_tar, passes):
    d.write(tmp_path, under("own/", e.install("alpha")) | {"must-gather.tgz": large_tar({})})

    assert "must-gather.tgz" in d.warned(d.read(tmp_path))
    assert passes() == 0


def test_an_unchanged_tar_in_an_install_is_looked_into_once(tmp_path, large_tar, passes):
    before = d.read(d.write(tmp_path, e.install("alpha") | {"must-gather.tgz": large_tar({})}))

    read_install_directory(before.location, CancelToken())

    assert passes() == 1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("beside", [{}, under("other/", e.install("gamma"))])
def test_another_cluster_deep_in_a_large_tar_is_a_case_of_its_own(
    tmp_path, large_tar, kind, beside
):
    d.write(tmp_path, {"must-gather.tgz": large_tar(kind("beta"))} | beside)

    assert cases(tmp_path) == [["alpha", "late"], ["beta"], *([["gamma"]] if beside else [])]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["must-gather.tgz", "logs.tgz", "logs/must-gather.tgz"])
def test_another_cluster_deep_in_an_installs_tar_is_left_out(tmp_path, large_tar, kind, name):
    directory = d.read(d.write(tmp_path, e.install("alpha") | {name: large_tar(kind("beta"))}))

    assert read_of(directory.location) == ["alpha", "late"]
    (named,) = (w.file for w in directory.warnings if "another cluster" in w.detail)
    assert named.startswith(f"{name}/b")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("beside", [{}, e.install("alpha")])
def test_the_same_cluster_deep_in_a_large_tar_is_read(tmp_path, large_tar, kind, beside):
    directory = d.read(d.write(tmp_path, {"must-gather.tgz": large_tar(kind("alpha"))} | beside))

    texts = found_in(directory.location).texts.values()
    assert sum(e.mark("alpha").encode() in text for text in texts) == 2 + bool(beside)
    assert not directory.location.strays


def test_a_tar_that_grows_in_an_installs_folder_is_looked_into_again(tmp_path, large_tar):
    name = "logs/must-gather.tgz"
    before = d.read(d.write(tmp_path, e.install("alpha") | {name: large_tar({})}))

    (tmp_path / name).write_bytes(large_tar(e.log_bundle("beta")))

    assert read_of(read_install_directory(before.location, CancelToken()).location) == [
        "alpha",
        "late",
    ]


def test_a_packed_journal_names_its_cluster(tmp_path):
    whole = gzip.compress(journal("Get https://api-int.beta.example.com:22623/config").encode())
    files = under("a/", e.must_gather("alpha")) | {"b/bootstrap/journals/journal.log.gz": whole}

    assert cases_in(str(d.write(tmp_path, files)), CancelToken())[1].summary.startswith(
        "beta.example"
    )


def test_an_installers_log_is_its_latest_attempts():
    text = e.installers_log("alpha") + e.installers_log("beta")

    assert clues.in_installers_log(text).domain == "beta.example.com"
    assert clues.in_installers_log(text + d.log(d.CONFIGURED)).domain == ""


@pytest.mark.parametrize(
    ("line", "infra_id"),
    [
        ("node demo-x7k2p-master-0 not found", "demo-x7k2p"),
        ("node ocp-prod1-master-0 not found", ""),
        ("pod etcd-demo-x7k2p-master-0 failed", ""),
        ("vm-dc2b7-master-0 cannot reach api-int.demo.example.com", ""),
        ("ocp-stg24-master-0 cannot reach api-int.ocp-stg24.example.com", ""),
    ],
)
def test_only_a_name_that_the_installer_made_is_an_infra_id(line, infra_id):
    assert clues.in_log(line).infra_id == infra_id


@pytest.mark.parametrize(
    ("one", "other", "differs"),
    [
        (Identity("demo-x7k2p"), Identity(domain="demo.example.com"), False),
        (Identity("demo-x7k2p"), Identity(domain="beta.example.com"), True),
        (Identity("demo-x7k2p"), Identity(domain="demo2.example.com"), True),
        (Identity("demo-x7k2p"), Identity(name="demo-prod"), True),
        (Identity("a-very-long-name-that-x7k2p"), Identity(name="a.very.long.name.that.is"), False),
        (Identity(domain="demo.example.com"), Identity(domain="demo.b.example.com"), True),
        (Identity("demo-x7k2p", "1"), Identity("demo-x7k2p", "2"), True),
        (Identity("ocp-stg24"), Identity("ocp-stg24-x7k2p"), False),
        (Identity(), Identity("demo-x7k2p"), False),
    ],
)
def test_clusters_differ_only_by_what_both_say(one, other, differs):
    assert one.differs(other) == other.differs(one) == differs
