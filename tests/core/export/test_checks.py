"""What the checks printed is redacted, disguised and left out as a bundle's files are."""

from contextlib import closing
from dataclasses import replace

import pytest

from bootmedic.core.bundle import layout
from bootmedic.core.bundle.archive import StillLeaks
from bootmedic.core.bundle.withholding import without_quotes
from bootmedic.core.collectors.facts import found
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.diagnosis.diagnose import diagnose
from bootmedic.core.export.draft import Draft
from bootmedic.core.model.bundle import Depth, Request
from bootmedic.core.model.check import CheckOutcome
from bootmedic.core.model.inspection import ConfigRequests, StartingUnit, Transcript
from tests.core.bundle.report_cases import practised
from tests.core.export.test_own_files import Sent, practising

pytestmark = pytest.mark.slow

QUICK = Request(depth=Depth.QUICK, hosts=("bootstrap",))
PRIVATE = ("nfs.okapi.corp", "198.51.100.77", "52:54:00:ab:cd:ef", "demo.example.com")


def with_failed_unit(seen, output):
    ran = Transcript("units", "systemctl list-units --state=failed", output)
    return replace(seen, failed_units=("mnt.mount",), transcripts=(*seen.transcripts, ran))


def test_a_checks_output_is_redacted_disguised_and_scanned(tmp_path):
    output = "\n".join((*PRIVATE, "Giraffe7Zx9", "password=Hunter2Zx9"))
    with practising("healthy") as case:
        seen = next(each for each in case.snapshot().inspections if each.host == "master-1")
        case.scheduler.record(found(with_failed_unit(seen, output), seen.host))
        plain, disguised = (
            Sent(case, tmp_path, replace(QUICK, obfuscate=o)) for o in (False, True)
        )

        with closing(Draft(case, QUICK)) as draft:
            draft.collect(CancelToken())
            case.redactor.learn(["Giraffe7Zx9"])
            with pytest.raises(StillLeaks, match="found a secret"):
                draft.write(tmp_path / "late.tar.gz", (), CancelToken())

    assert [word for word in PRIVATE if word not in plain.files[layout.REPORT]] == []
    assert [word for word in (*PRIVATE, "okapi") if word in disguised.text] == []
    assert "Hunter2" not in plain.text + disguised.text
    assert "password=[redacted]" in disguised.files[layout.REPORT]


@pytest.mark.parametrize(
    ("host", "path", "word"),
    [
        ("bootstrap", "failed-units.txt", "mnt.mount"),
        ("master-1", "control-plane/master-1/failed-units.txt", "mnt.mount"),
        ("master-1", "control-plane/master-1/system/disk-space.txt", "nvme0n1p4"),
        ("master-1", "control-plane/master-1/journals/crio.log", "a unit's line"),
        ("bootstrap", "bootstrap/containers/machine-config-server-1a.log", "a container's line"),
    ],
)
def test_no_check_repeats_a_file_that_is_left_out(host, path, word):
    snapshot = practised("healthy").snapshot
    inspections = tuple(
        replace(
            with_failed_unit(each, "mnt.mount loaded failed"),
            starting_units=(StartingUnit("crio.service", 5, last_line="a unit's line"),),
            config_requests=ConfigRequests(0, 1, "a container's line"),
        )
        for each in snapshot.inspections
    )

    kept = without_quotes(replace(snapshot, inspections=inspections), [path], [])

    assert [each.host for each in kept.inspections if word not in str(each)] == [host]
    units = [check.outcome for check in diagnose(kept).checks if check.id == "units"]
    assert units and CheckOutcome.PASSED not in units
