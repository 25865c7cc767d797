"""The files of an agent-based install of three hosts that take their addresses from DHCP."""

from tests.support import install_dirs as d
from tests.support.agent_api import mac

RENDEZVOUS = "192.0.2.20"
WAITING = [
    "debug OpenShift Installer 4.20.1",
    "info Consuming Agent Config from target directory",
    "info Generated ISO at agent.x86_64.iso.",
    "debug OpenShift Installer 4.20.1",
    "info Waiting for cluster install to initialize. Sleeping for 30 seconds",
    "info Cluster is not ready for install. Check validations",
]
TIMED_OUT = (
    "error Bootstrap failed to complete: : bootstrap process timed out: context deadline exceeded"
)


def entry(number, name="master-{}", role="master"):
    interfaces = [{"name": "eno1", "macAddress": mac(number).upper()}]
    return {"hostname": name and name.format(number), "role": role, "interfaces": interfaces}


THREE = [entry(n) for n in range(3)]


def seen(*names):
    """What the installer logs of each host that has registered."""
    return [f"debug Host {name} validation: Host is connected" for name in names]


def install(*logged, hosts=THREE, workers=0, tokens=None, rendezvous=RENDEZVOUS, **changes):
    config = d.config(
        "none",
        controlPlane={"name": "master", "replicas": 3},
        compute=[{"name": "worker", "replicas": workers}],
        **changes,
    )
    return {
        d.LOG: d.log([*WAITING, *logged]),
        "rendezvousIP": rendezvous,
        d.STATE: {
            "*agent.OptionalInstallConfig": {"config": config},
            "*agentconfig.AgentConfig": {"Config": {"rendezvousIP": rendezvous, "hosts": hosts}},
            "*gencrypto.AuthConfig": tokens or {},
        },
    }
