"""The booted cluster's install directory, as an installer that gave up waiting leaves it."""

import json
from datetime import UTC, datetime

from tests.lab.cluster import plan, release

_API_WAIT = (
    "info",
    f"Waiting up to 20m0s for the Kubernetes API at https://api.{plan.DOMAIN}:6443...",
)
FAILED_AT_API = (
    _API_WAIT,
    ("error", "Bootstrap failed to complete: context deadline exceeded"),
    ("error", "Failed waiting for Kubernetes API."),
)
FAILED_AT_BOOTSTRAP = (
    _API_WAIT,
    ("info", "API v1.31.6 up"),
    ("info", "Waiting up to 30m0s for bootstrapping to complete..."),
    ("error", "Bootstrap failed to complete: timed out waiting for the condition"),
    ("error", "Failed to wait for bootstrapping to complete."),
)


def describe(site, ending=FAILED_AT_BOOTSTRAP, **config):
    """Writes the directory, with these additions to the install config."""
    files = site.describe(**config)
    files.machine("bootstrap", plan.BOOTSTRAP_PUBLIC, plan.BOOTSTRAP)
    for name, address in plan.MASTERS.items():
        files.machine(name, address)
    state = site.path / ".openshift_install_state.json"
    assets = json.loads(state.read_text()) | {"*releaseimage.Image": {"PullSpec": release.IMAGE}}
    state.write_text(json.dumps(assets))
    now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    (site.path / ".openshift_install.log").write_text(
        "".join(
            f'time="{now}" level={level} msg={json.dumps(message)}\n'
            for level, message in (("debug", "OpenShift Installer 4.18.5"), *ending)
        )
    )
