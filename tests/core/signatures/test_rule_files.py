"""The kept sample of each version of the rule format."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from bootmedic.core.signatures.rulebook import load_rulebook
from tests.support import install_dirs as d
from tests.support.cases import at, chatter, diagnosed, in_order
from tests.support.environment import ROOT

SAMPLES = ROOT / "tests/samples/rules"
PINGING = "pinging container registry mirror.example.com: Forbidden"
BLOCKED, ID = "blocked access to quay.example.com by policy strict", "our-proxy-blocks-a-site"
OFFICE = {"setup.log": "using the proxy of the office\n"}


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_sample_loads_whole(version):
    book = load_rulebook(SAMPLES / version)

    assert (book.warnings, "our-probe" in book.rules) == ((), True)


@pytest.mark.parametrize(
    ("lines", "causes"),
    [
        ([PINGING], ["our-proxy-blocks-the-mirror"]),  # there, only a transient error ends
        ([PINGING, "mirror is allowed"], []),
        ([f"{PINGING} for probe.example.com"], []),
        (["proxy warming up"], []),
    ],
)
def test_version_1_keeps_its_meaning(tmp_path, lines, causes):
    early = (at(5 + n, "podman", line) for n, line in enumerate(lines))
    journal = in_order(chatter(0, 60), *early)

    seen = diagnosed(tmp_path, {"journal.log": journal}, rules=SAMPLES / "v1")

    assert seen.causes == causes
    assert all("'%{http_code}'" in seen.finding(name).command for name in causes)


def judged(folder, files):
    return diagnosed(folder, files, rules=SAMPLES / "v2")


def test_captures_and_the_cases_names_fill_the_words(tmp_path):
    finding = judged(tmp_path, d.base() | OFFICE | {"a.log": at(9, "podman", BLOCKED)}).finding(ID)

    assert (finding.title, finding.explanation) == (
        "The proxy blocks quay.example.com",
        "Its policy strict forbids it.",
    )
    assert finding.next_step == (
        "Ask the network team to allow quay.example.com for demo. "
        "Release 4.18.6 and later do not have this fault."
    )
    assert [line.source for line in finding.evidence] == ["a.log", "setup.log"]


@pytest.mark.parametrize(
    ("site", "command"),
    [("$(reboot)", "curl -I '$(reboot)'"), ("-oProxyCommand=x", "curl -I SITE")],
)
def test_a_capture_stays_one_word_in_a_command(tmp_path, site, command):
    finding = judged(tmp_path, OFFICE | {"a.log": f"blocked access to {site}\n"}).finding(ID)

    assert (finding.command, finding.explanation) == (command, "Its policy for servers forbids it.")


@pytest.mark.parametrize(
    "files",
    [
        {"a.log": BLOCKED},
        OFFICE | {"a.log": f"policy lifted\n{BLOCKED}"},
        OFFICE | {"a.log": BLOCKED, d.LOG: d.log(["debug OpenShift Installer 4.18.6"])},
    ],
    ids=["requires", "unless_found", "fixed_in"],
)
def test_what_rules_a_rule_out(tmp_path, files):
    assert ID not in judged(tmp_path, files).ids


def test_a_routine_error_is_no_suspect(tmp_path):
    assert judged(tmp_path, {"a.log": "Error: probe failed\n"}).ids == ["no-cause-found"]


def test_threads_that_ask_at_once_share_one_compilation(tmp_path):
    (tmp_path / f"{tmp_path.name}.toml").write_text("so that no other test has loaded these")

    with ThreadPoolExecutor(4) as pool:
        books = list(pool.map(load_rulebook, [tmp_path] * 4))

    assert all(book is books[0] for book in books)
