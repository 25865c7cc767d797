"""Sets up a clone and runs things in it. Needs only Python 3.11 or later.

python3 installer/dev.py demo [SCENARIO]      open a practice cluster
python3 installer/dev.py run [ARGUMENTS]      run bootmedic
python3 installer/dev.py test [PYTEST ARGS]   linters and tests; with arguments, only those tests
python3 installer/dev.py test --quick         linters, and the tests that need no root and no server
python3 installer/dev.py bench [NAME ...]     benchmarks, each beside its peer
python3 installer/dev.py screenshots          redraw the pictures in docs/
python3 installer/dev.py package              build this system's installers, into dist/
python3 installer/dev.py wheels               build the sdist and the wheel, and try clean installs
python3 installer/dev.py setup                only set up
python3 installer/dev.py lock                 pin the dependencies again; needs uv
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import system_packages
from environments import INSTALLER, ROOT, Environment, digest
from host_image import ensure_host_image
from system_packages import SetupError, say

VENV = Environment(ROOT / ".venv")
RUNTIME_PINS = INSTALLER / "requirements.txt"
DEVELOPMENT_PINS = INSTALLER / "requirements-dev.txt"
PACKAGE_PINS = INSTALLER / "requirements-package.txt"
OPENSTACK_PINS = INSTALLER / "requirements-openstack.txt"
OPENSTACK_SERVERS = (
    "glance==33.0.0",
    "keystone==30.0.0",
    "neutron==29.0.0",
    "nova==34.0.0",
    "openstack-placement==16.0.0",
)
SERVERS = ROOT / ".servers"
PLATFORMS = ("linux", "win32", "darwin")


def set_up(*, development: bool) -> None:
    VENV.install_pins(DEVELOPMENT_PINS if development else RUNTIME_PINS)
    if not (ROOT / ".dev" / "bootmedic" / "core").exists():
        (VENV.folder / "project.done").unlink(missing_ok=True)
    project = [ROOT / "pyproject.toml", *sorted((INSTALLER / "root").glob("*.py"))]
    editable = ("--no-deps", "--no-build-isolation", "-e", ROOT)
    VENV.install_once("project", project, "bootmedic", *editable)
    system_packages.ensure_qt_libraries()


def set_up_openstack() -> None:
    """Installs OpenStack's servers in an environment of their own, as their pins are not ours."""
    servers = Environment(SERVERS / "openstack")
    ready, wanted = servers.folder / "ready", digest([OPENSTACK_PINS])
    if not (ready.exists() and ready.read_text(encoding="utf-8") == wanted):
        shutil.rmtree(servers.folder, ignore_errors=True)
        try:
            servers.create()
            pinned = ("--no-deps", "--no-compile", "--require-hashes", "-r", OPENSTACK_PINS)
            servers.install("OpenStack's servers", *pinned)
        except SetupError:
            say("Could not install them: the tests that need them will be skipped.")
            return
        ready.write_text(wanted, encoding="utf-8")
    # If it fails, so do the tests that need it.
    VENV.call(VENV.python, "-m", "tests.lab.openstack.seed")


def linters(platforms: tuple[str, ...]) -> dict[str, tuple[object, ...]]:
    """Returns each linter's command by its name. mypy runs once for each platform."""
    typed = ["-p", "bootmedic", "-p", "shipping", "-p", "frozen"]
    typed += [word for script in sorted(INSTALLER.glob("*.py")) for word in ("-m", script.stem)]
    mypy, ruff = VENV.program("mypy"), VENV.program("ruff")
    checks: dict[str, tuple[object, ...]] = {
        "ruff check": (ruff, "check", "."),
        "ruff for encodings": (ruff, "check", "--preview", "--select", "PLW1514", "."),
        "ruff format": (ruff, "format", "--check", "."),
        "lint-imports": (VENV.program("lint-imports"), "--no-logo"),
    }
    for name in platforms:
        cache = ROOT / ".mypy_cache" / name  # one that was shared would be redone each time
        checks[f"mypy for {name}"] = (mypy, "--platform", name, "--cache-dir", cache, *typed)
    return checks


def test(arguments: list[str]) -> int:
    """Runs the linters beside the tests, or only pytest if it is given arguments of its own."""
    checks = {}
    if arguments in ([], ["--quick"]):
        checks = linters((sys.platform,) if arguments else PLATFORMS)
        # The lab's tests also wait for timeouts, so more workers than cores pay there.
        workers = (os.cpu_count() or 1) + (0 if arguments else 2)
        arguments = [*arguments, "-q", "-n", str(min(workers, 8))]
    with ThreadPoolExecutor(1) as beside:
        complaints = beside.map(lambda command: VENV.complaint(*command), checks.values())
        # Tests that share servers are one group, so that only one worker starts them.
        status = VENV.call(VENV.program("pytest"), "--dist", "loadgroup", *arguments)
        failed = {name: text for name, text in zip(checks, complaints, strict=True) if text}
    for name, text in failed.items():
        say(f"\n{name}:\n{text}")
    if passed := [name for name in checks if name not in failed]:
        say(f"Passed: {', '.join(passed)}")
    if names := [*failed, "pytest"] if status else [*failed]:
        say(f"Failed: {', '.join(names)}")
    return int(bool(names))


def ship(what: str) -> int:
    """Builds in an environment without the development tools, so that none of them is shipped."""
    builder = Environment(ROOT / "build" / "venv")
    builder.install_pins(PACKAGE_PINS)
    system_packages.ensure_qt_libraries()
    return builder.call(builder.python, "-m", "shipping", what, cwd=INSTALLER)


def lock() -> int:
    if not shutil.which("uv"):
        raise SetupError("Pinning needs uv: `pipx install uv`.")
    export = ["uv", "export", "-q", "--no-emit-project", "--no-header", "--no-annotate"]
    export += ["--group", "build"]
    try:
        return (
            VENV.call(*export, "--no-dev", "-o", RUNTIME_PINS)
            or VENV.call(*export, "-o", DEVELOPMENT_PINS)
            or VENV.call(*export, "--no-dev", "--group", "package", "-o", PACKAGE_PINS)
            or lock_openstack()
        )
    finally:
        (ROOT / "uv.lock").unlink(missing_ok=True)  # it names the registry that was asked


def lock_openstack() -> int:
    command = ["uv", "pip", "compile", "-", "-q", "--upgrade", "-o", str(OPENSTACK_PINS)]
    command += ["--universal", "--python-version", "3.11", "--generate-hashes"]
    command += ["--no-header", "--no-annotate"]
    wanted = "\n".join(OPENSTACK_SERVERS)
    # Away from pyproject.toml, whose constraints are the product's.
    return subprocess.run(command, input=wanted.encode(), cwd=tempfile.gettempdir()).returncode


def main(words: list[str]) -> int:
    name, arguments = words[0] if words else "", words[1:]
    if sys.version_info[:2] < (3, 11):  # noqa: UP036 (this script is what finds that out)
        raise SetupError(f"bootmedic needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    if name == "lock":
        return lock()
    if name in ("package", "wheels"):
        return ship(name)
    if name not in ("demo", "run", "test", "bench", "screenshots", "setup"):
        print(__doc__)
        return 0 if name in ("-h", "--help") else 2
    set_up(development=name in ("test", "bench", "screenshots"))
    if name in ("test", "bench", "screenshots") and "--quick" not in arguments:
        system_packages.ensure_test_servers(SERVERS)
    if name == "test":
        if sys.platform == "linux" and "--quick" not in arguments:
            with ThreadPoolExecutor(1) as beside:
                image = beside.submit(ensure_host_image, SERVERS / "host")
                set_up_openstack()
                image.result()
        return test(arguments)
    if name in ("bench", "screenshots"):
        return VENV.call(VENV.python, "-m", f"tests.{name}", *arguments)
    if name == "setup":
        say(f"Ready: {VENV.program('bootmedic')}")
        return 0
    demo = ["demo"] if name == "demo" else []
    return VENV.call(VENV.program("bootmedic"), *demo, *arguments, cwd=None)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except SetupError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
