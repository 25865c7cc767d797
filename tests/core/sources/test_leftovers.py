"""Two clusters' bundles that were unpacked over each other."""

import json
import os

import pytest

from bootmedic.core.errors import SeveralCases
from tests.core.sources.test_cases import cases, read_of
from tests.support import evidence as e
from tests.support import install_dirs as d
from tests.support.log_bundles import IMAGE, found_in, journal, packed, under

NOON, DAY = 1_767_355_200, 86_400


def gather(mark, *masters, name=None, suffix="x7k2p"):
    """A log bundle, whose every log has the mark. Only some of them name the cluster."""
    name, said = name or mark, e.mark(mark)
    api = f'Get "https://api-int.{name}.example.com:6443/healthz": EOF'
    files = {
        "bootstrap/journals/bootkube.log": journal(api, said, host=f"{name}-{suffix}-bootstrap"),
        "bootstrap/journals/crio.log": journal(said, host="localhost"),
    }
    for address in masters:
        folder, host = f"control-plane/{address}", f"{name}-{suffix}-master-0"
        files[f"{folder}/journals/kubelet.log"] = journal(api, said, host=host)
        files[f"{folder}/containers/etcd-{mark}.log"] = f"{said}\n"
    return files


def unpack(folder, files, time=NOON):
    d.write(folder, files)
    for name in files:
        os.utime(folder / name, (time, time))
    return folder


def logs_of_first_case(folder):
    with pytest.raises(SeveralCases) as several:
        d.read(folder)
    return set(found_in(d.read(several.value.choices[0].path).location).texts)


@pytest.mark.parametrize("top", ["", "log-bundle-20260102120000/"])
@pytest.mark.parametrize("form", ["folder", "tar:gz", "zip"])
def test_the_nodes_that_are_left_are_a_case_of_their_own(tmp_path, top, form):
    files = under(top, gather("alpha", "192.0.2.1", "192.0.2.2") | gather("beta", "192.0.2.3"))
    sent = files if form == "folder" else {"sent": packed(form, files)}

    path = d.write(tmp_path, sent) / ("" if form == "folder" else "sent")

    assert cases(path) == [["beta"], ["alpha"]]
    assert len(logs_of_first_case(path)) == 4


def test_logs_that_name_no_cluster_go_by_their_date(tmp_path):
    left = {
        "bootstrap/containers/apiserver-a1.log": f"api-int.alpha.example.com {e.mark('alpha')}\n",
        "unit-status/crio.service.log": journal(e.mark("alpha"), host="localhost"),
    }
    unpack(tmp_path, gather("alpha", "192.0.2.1") | left, NOON - DAY)
    unpack(tmp_path, gather("beta", "192.0.2.1"))

    assert cases(tmp_path) == [["beta"], ["alpha"]]


def test_two_attempts_under_one_name_differ_by_their_hosts_names(tmp_path):
    unpack(tmp_path, gather("first", "192.0.2.1", name="demo", suffix="9zz4q"), NOON - DAY)
    unpack(tmp_path, gather("second", "192.0.2.2", name="demo"))

    assert cases(tmp_path) == [["second"], ["first"]]


def test_the_older_bundle_may_have_been_unpacked_last(tmp_path):
    unpack(tmp_path, gather("alpha", "192.0.2.1"), NOON + DAY)
    unpack(tmp_path, gather("beta", "192.0.2.2"))

    assert cases(tmp_path) == [["beta"], ["alpha"]]


def test_an_install_directory_reads_only_its_own_of_them(tmp_path):
    mixed = under("log-bundle-x/", gather("alpha", "192.0.2.1") | gather("beta", "192.0.2.2"))

    directory = d.read(d.write(tmp_path, e.install("beta") | mixed))

    assert read_of(directory.location) == ["beta"]
    assert len(found_in(directory.location).texts) == 5
    assert "log-bundle-x/control-plane/192.0.2.1/journals/kubelet.log" in d.warned(directory)


@pytest.mark.parametrize(("listed", "expected"), [(False, 2), (True, 1)])
def test_a_bundle_of_ours_keeps_what_its_manifest_lists(tmp_path, listed, expected):
    files = gather("alpha", "master-9") | gather("beta", "master-0")
    members = [{"path": path} for path in (files if listed else gather("beta", "master-0"))]
    manifest = {"bootmedic-case/manifest.json": json.dumps({"members": members})}

    found = cases(d.write(tmp_path, files | e.own_bundle("beta") | manifest))

    assert len(found) == expected and (listed or found == [["beta"], ["alpha"]])


@pytest.mark.parametrize(("other", "expected"), [("alpha", 1), ("beta", 2)])
def test_must_gathers_of_two_releases_lie_side_by_side(tmp_path, other, expected):
    second = {p.replace(IMAGE, f"{IMAGE}ff"): text for p, text in e.must_gather(other).items()}

    found = cases(d.write(tmp_path, e.must_gather("alpha") | second))

    assert sorted(found) == [["alpha"], ["beta"]][:expected]


NODE = "control-plane/192.0.2.9"
ONE_CLUSTER = {
    "a search domain": {
        f"{NODE}/journals/crio.log": journal("lookup api-int.alpha.example.com.corp.example.com")
    },
    "a name cut short": {f"{NODE}/journals/crio.log": journal("lookup api-int.alpha.exam...")},
    "a pod that tells of another cluster": {
        f"{NODE}/containers/coredns-a1.log": "A api-int.beta.example.com. NXDOMAIN\n"
    },
    "a pod named after its node": {
        f"{NODE}/journals/crio.log": journal("coredns-alpha-x7k2p-master-0", host="localhost")
    },
    "a host that kept its name from an earlier attempt": {
        f"{NODE}/journals/crio.log": journal("up", host="alpha-9zz4q-master-1")
    },
    "a chosen name that looks like an id": {
        f"{NODE}/journals/crio.log": journal("up", host="lab-hst22-master-1")
    },
}


@pytest.mark.parametrize("more", ONE_CLUSTER.values(), ids=ONE_CLUSTER)
def test_one_clusters_bundle_stays_whole(tmp_path, more):
    files = gather("alpha", "192.0.2.1") | more

    assert len(found_in(d.read(unpack(tmp_path, files)).location).texts) == len(files)


def test_a_cluster_that_was_gathered_twice_stays_whole(tmp_path):
    unpack(tmp_path, gather("first", "192.0.2.1", name="demo"), NOON - DAY)
    unpack(tmp_path, gather("second", "192.0.2.2", name="demo"))

    assert cases(tmp_path) == [["first", "second"]]
