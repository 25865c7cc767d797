"""A case whose logs are scanned by worker processes sees what any other case sees."""

from contextlib import closing
from dataclasses import replace

import pytest

from bootmedic.core.case.environment import Environment
from bootmedic.core.case.opening import open_case
from bootmedic.core.case.options import Options
from bootmedic.core.collectors.logs import COLLECTOR
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.concurrency.workers import WorkerPool
from tests.support.cases import REFUSED
from tests.support.install_dirs import START, base, write
from tests.support.log_bundles import journal, packed, under

PASSWORD = "Zq7Lm-Hw2Xc-Rv9Tb-Kp4Ns"
JOURNAL = journal(REFUSED, f"Error: the widget {PASSWORD} is corrupt")
BUNDLE = {"log-bundle-20990101000000/bootstrap/journals/bootkube.log": JOURNAL}
FILES = {**base(), **BUNDLE, "auth/kubeadmin-password": PASSWORD}
RULE = """version = 2
[[rule]]
id = "corrupt-widget"
area = "operator"
title = "A widget is corrupt"
next_step = "Replace it."
patterns = ["the widget .* is corrupt"]
"""
SERVER = "203.0.113.5"


@pytest.fixture(scope="module")
def pool():
    with closing(WorkerPool()) as pool:
        yield pool


def logs_of(path, environment, **options):
    environment = replace(environment, now=lambda: START)
    with closing(open_case(path, Options(**options), environment)) as case:
        case.refresh([COLLECTOR], CancelToken())
        snapshot = case.snapshot()
    return snapshot.logs, snapshot.warnings


@pytest.mark.parametrize("form", ["folder", "tar:gz", "zip", "one log", "zipped log", "pasted"])
def test_every_form_of_input_reads_the_same(pool, tmp_path, form):
    write(rules := tmp_path / "rules", {"own.toml": RULE})
    path = tmp_path / "input.log"
    if form == "folder":
        write(path := tmp_path / "demo", FILES)
    elif form in ("tar:gz", "zip"):
        (path := tmp_path / "demo.archive").write_bytes(packed(form, under("demo/", FILES)))
    elif form == "zipped log":
        (path := tmp_path / "one.zip").write_bytes(packed("zip", {"notes.txt": JOURNAL}))
    else:
        path.write_text(JOURNAL)
    source, here = JOURNAL.encode() if form == "pasted" else str(path), Environment.real()

    logs, warnings = logs_of(source, replace(here, run_job=pool.run), offline=True, rules=rules)

    expected, expected_warnings = logs_of(source, here, offline=True, rules=rules)
    assert ([log.hits for log in logs], warnings) == (
        [log.hits for log in expected],
        expected_warnings,
    )
    assert "corrupt-widget" in {hit.rule for log in logs for hit in log.hits}
    if form in ("folder", "tar:gz", "zip"):
        assert PASSWORD not in repr(logs)


def test_a_directory_on_a_server_is_read_over_the_one_login(pool, site):
    site.cluster(masters=1, public=None)
    server = site.bastion()
    write(
        server.home / "demo",
        {**FILES, "log-bundle-20990102000000.tar.gz": packed("tar:gz", BUNDLE)},
    )
    path, here = f"core@{SERVER}:demo", site.environment()

    seen = logs_of(path, replace(here, run_job=pool.run))

    assert server.logins == 1 and len(seen[0]) == 3
    assert seen == logs_of(path, here)
