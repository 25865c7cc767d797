"""A script can tell a diagnosis with a broken check from one that found no cause."""

import json

import pytest

from bootmedic.cli.commands.diagnose import show_diagnosis
from bootmedic.core.collectors import endpoints
from tests.core.fixes.practice import PracticeSite
from tests.support.collecting import replace_collect


@pytest.mark.parametrize(("breaks", "status"), [(False, 0), (True, 70)])
def test_the_rest_is_printed_and_the_status_says_so(monkeypatch, capsys, crashes, breaks, status):
    if breaks:
        replace_collect(monkeypatch, endpoints.COLLECTOR, lambda *_: {}["port"])
    with PracticeSite("healthy") as site:
        assert show_diagnosis(site.open(), as_json=True) == status

    report = json.loads(capsys.readouterr().out)
    assert ("check-failed" in [finding["id"] for finding in report["findings"]]) is breaks
    assert {host["ssh"]["state"] for host in report["hosts"]} == {"ok"}
    assert len(crashes) == breaks
    crashes.clear()
