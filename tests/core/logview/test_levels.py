import pytest

from bootmedic.core.logview.blocks import Block
from bootmedic.core.logview.levels import Level, level_of, pattern_for
from bootmedic.core.logview.query import compile_search

JOURNAL = "Jan 01 00:00:00 bootstrap "
LINES = {
    Level.DEBUG: [
        'time="2024-01-01T00:00:00Z" level=debug msg="E0101 00:00:00.1 quoted error: x"',
        "DEBUG Fetching Install Config...",
        '{"MESSAGE":"x","PRIORITY":"7"}',
    ],
    Level.INFO: [
        "I0101 00:00:00.000000 1 sync.go:1] Error: retrying",
        JOURNAL + "systemd[1]: Started Kubernetes Kubelet.",
        JOURNAL + "sh[1]: 0 errors, no warnings",
        "",
    ],
    Level.WARNING: [
        JOURNAL + "kubelet[2]: W0101 00:00:00.000000 1 x.go:1] slow",
        '{"level":"warn","ts":"2024-01-01T00:00:00Z","msg":"slow fdatasync"}',
        JOURNAL + "NetworkManager[9]: <warn>  [1.2] dhcp4: timed out",
        "2020-05-01 10:00:00.000000 W | etcdserver: took too long",
        "[DEPEND] Dependency failed for Ignition Complete.",
    ],
    Level.ERROR: [
        'time="2024-01-01T00:00:00Z" level=fatal msg="Bootstrap failed to complete"',
        "\x1b[31mERROR\x1b[0m Bootstrap failed to complete",
        "2024-01-01T00:00:00.1Z stderr F F0101 00:00:00.000000 1 main.go:1] no config",
        JOURNAL + "systemd[1]: bootkube.service: Failed with result 'exit-code'.",
        JOURNAL + "release-image-download.sh[3]: Error: unauthorized",
        "[\x1b[0;1;31mFAILED\x1b[0m] Failed to start Ignition (fetch).",
        "[   12.345678] Kernel panic - not syncing",
        '{"severity": "ERROR", "message": "x"}',
    ],
}


@pytest.mark.parametrize(
    ("line", "level"), [(line.encode(), level) for level in LINES for line in LINES[level]]
)
def test_level(line, level):
    assert level_of(line) is level
    for least in (Level.WARNING, Level.ERROR):
        if level >= least:
            assert list(Block(0, len(line), line).lines(compile_search(pattern_for(least))))
