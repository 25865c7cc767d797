"""Two clusters' evidence never meets in a verdict or a bundle."""

import json
import tarfile

import pytest

from bootmedic.core.sources.cases.evidence_index import QUICK_SCAN_BYTES
from tests.support import evidence as e
from tests.support import install_dirs as d
from tests.support.log_bundles import packed, under
from tests.support.program import bootmedic

pytestmark = pytest.mark.slow


def export(path, target, *options):
    return bootmedic("bundle", path, "-o", target, "--offline", *options)


def contents(archive):
    with tarfile.open(archive) as tar:
        return {m.name.partition("/")[2]: tar.extractfile(m).read().decode() for m in tar}


def made(home, *options):
    """A folder of two customers' support bundles."""
    (home / "queue").mkdir()
    for name in ("alpha", "beta"):
        export(d.write(home / name, e.install(name)), home / f"{name}.tgz", *options)
        (home / f"{name}.tgz").rename(home / f"queue/{name}.tgz")
    return home / "queue"


@pytest.mark.parametrize("options", [(), ("--obfuscate",)])
def test_a_folder_of_two_bundles_is_listed_and_nothing_is_written(home, options):
    queue = made(home, *options)

    for result in (
        bootmedic("diagnose", queue, "--offline", "--json"),
        bootmedic("hosts", queue),
        export(queue, home / "both.tgz"),
    ):
        listed = [line.split()[0] for line in result.err.splitlines()[2:]]
        assert (result.returncode, result.out) == (2, "")
        assert listed == [str(queue / "alpha.tgz"), str(queue / "beta.tgz")]
    assert not (home / "both.tgz").exists()


@pytest.mark.quick
def test_a_bundle_chosen_in_an_archive_shows_what_its_sender_saw(home):
    queue = made(home, "--description", "as it was")
    d.write(home, {"both.zip": packed("zip", {f.name: f.read_bytes() for f in queue.iterdir()})})

    report = json.loads(bootmedic("diagnose", f"{home}/both.zip#beta.tgz", "--json").out)

    assert report["cluster"]["infra_id"] == "beta-x7k2p"
    assert report["recorded"]["description"] == "as it was"


def test_the_export_of_one_case_in_an_archive_holds_nothing_of_the_other(home):
    files = under("one/", e.log_bundle("alpha")) | under("two/", e.log_bundle("beta"))
    d.write(home, {"both.tgz": packed("tar:gz", files)})

    export(f"{home}/both.tgz#one", home / "out.tgz")

    text = str(contents(home / "out.tgz"))
    assert e.mark("alpha") in text
    assert "beta" not in text
    assert "two/" not in text


@pytest.mark.parametrize(("whose", "exported"), [("alpha", True), ("beta", False)])
def test_a_bundle_in_an_install_directory_is_exported_only_if_it_is_its_own(home, whose, exported):
    bundle = e.placed("log-bundle-20250102040000", e.log_bundle(whose), "tar:gz")

    result = export(d.write(home / "install", e.install("alpha") | bundle), home / "out.tgz")

    files = contents(home / "out.tgz")
    missing = json.loads(files["bootmedic-case/manifest.json"])["missing"]
    assert any(name.endswith("bootkube.log") for name in files) == exported
    assert "beta" not in str(files)
    assert any("another cluster" in each["why"] for each in missing) != exported
    assert result.returncode == 0


@pytest.mark.parametrize(("whose", "exported"), [("alpha", True), ("beta", False)])
def test_a_gather_deep_in_a_large_log_bundle_is_exported_only_if_it_is_its_own(
    home, whose, exported
):
    first = e.log_bundle("alpha") | {"bootstrap/core": bytes(QUICK_SCAN_BYTES + 1)}
    tar = packed("tar:gz", under("a/", first) | under("b/", e.must_gather(whose)))
    install = d.write(home / "install", e.install("alpha") | {"log-bundle-20250102040000.tgz": tar})

    export(install, home / "out.tgz")

    files = contents(home / "out.tgz")
    missing = json.loads(files["bootmedic-case/manifest.json"])["missing"]
    assert any(name.endswith("bootkube.log") for name in files)
    assert any(name.endswith("current.log") for name in files) == exported
    assert "beta" not in str(files)
    assert any("another cluster" in each["why"] for each in missing) != exported
