import pytest

from tests.support import install_dirs as d
from tests.support.install_dirs import (
    ALL_HOSTS,
    FIXED,
    INTERNAL,
    LOG,
    MASTER_0,
    MASTER_1,
    PROVISIONING_NETWORK,
    REMOVED,
    STATE,
    base,
    declared,
    guesses,
    machine,
    tfstate,
    without,
)

PRIVATE_MACHINES = d.MACHINES | machine("bootstrap", InternalIP=FIXED)
REJECTED = 'error failed to fetch Metadata: failed to load asset "Install Config": invalid'
CLUSTER_API = {
    "aws": (d.CLUSTER_API, ALL_HOSTS),
    "gcp": (base("gcp") | d.MACHINES, ALL_HOSTS),
    "openstack": (base("openstack") | PRIVATE_MACHINES, INTERNAL),
    "azure": (
        base("azure") | PRIVATE_MACHINES,
        {**INTERNAL, "bootstrap": f"api.demo.example.com public, {FIXED} private"},
    ),
    "azure, internal": (base("azure", publish="Internal") | PRIVATE_MACHINES, INTERNAL),
    "ibmcloud, whose floating IP has not reached the Machine": (
        base("ibmcloud")
        | PRIVATE_MACHINES
        | machine("bootstrap", "IBMVPCMachine", InternalIP=FIXED, ExternalIP=d.FLOATING),
        ALL_HOSTS,
    ),
    "the provider's object repeats the Machine": (
        d.CLUSTER_API
        | machine("bootstrap", "AWSMachine", InternalIP=FIXED)
        | machine("master-0", "AWSMachine"),
        ALL_HOSTS,
    ),
    "powervs, whose balancer may lead to any master": (
        base("powervs") | PRIVATE_MACHINES,
        INTERNAL,
    ),
    "vsphere calls every address external": (
        base("vsphere")
        | machine("bootstrap", ExternalIP=FIXED)
        | machine("master-0", ExternalIP="2001:DB8::0:1"),
        {"bootstrap": f"{FIXED} private", "master-0": "2001:db8::1 unknown"},
    ),
    "vsphere, static addresses": (
        base(
            "vsphere",
            {
                "hosts": [
                    {"role": role, "networkDevice": {"ipAddrs": [f"{ip}/24"]}}
                    for role, ip in (
                        ("bootstrap", FIXED),
                        ("control-plane", MASTER_0),
                        ("control-plane", MASTER_1),
                    )
                ]
            },
        )
        | machine("master-0"),
        INTERNAL,
    ),
    "the provider's object fills in": (
        d.CLUSTER_API
        | machine("master-0")
        | machine("master-0", "AWSMachine", InternalIP=MASTER_0),
        ALL_HOSTS,
    ),
    "no machines were made": (
        base(entries=d.PROVISIONING) | {".clusterapi_output/etcd.log": "x"},
        {},
    ),
    "bootstrap removed": (d.CLUSTER_API | {LOG: d.log(d.BOOTSTRAP_GONE)}, REMOVED),
    "bootstrap removed, then a config was rejected": (
        d.CLUSTER_API | {LOG: d.log([*d.BOOTSTRAP_GONE, d.BANNER, REJECTED])},
        REMOVED,
    ),
    "bootstrap removed from the cluster before": (
        d.CLUSTER_API | {LOG: d.log([*d.BOOTSTRAP_GONE, *d.DESTROY, *d.BOOTSTRAP_FAILED])},
        ALL_HOSTS,
    ),
    "machines of the cluster before": (
        d.CLUSTER_API | machine("bootstrap", infra_id="demo-old00", ExternalIP="203.0.113.99"),
        ALL_HOSTS,
    ),
    "destroyed": (d.CLUSTER_API | {LOG: d.log([*d.BOOTSTRAP_FAILED, *d.DESTROY])}, {}),
    "named by the Terraform inputs alone": (without(d.CLUSTER_API, STATE, d.METADATA), ALL_HOSTS),
}

RACKS = {"rack-a": f"{MASTER_0} private", "rack-b": f"{MASTER_1} private"}
BARE_METAL = {
    "inventory": (d.BARE_METAL, PROVISIONING_NETWORK | RACKS),
    "no inventory": (
        without(d.BARE_METAL, ".masters.json"),
        PROVISIONING_NETWORK | guesses("master-0", "master-1"),
    ),
    "every management port has the same link-local address": (
        d.BARE_METAL
        | {
            ".masters.json": {
                "rack-a": d.inventory("169.254.3.1", MASTER_0),
                "rack-b": d.inventory("169.254.3.1", "fe80::1", MASTER_1),
            }
        },
        PROVISIONING_NETWORK | RACKS,
    ),
    "declared and inventoried": (
        d.BARE_METAL
        | base(
            "baremetal",
            {
                "bootstrapProvisioningIP": "198.51.100.2",
                "hosts": [declared("other-name", MASTER_0, "master", "name")],
            },
        ),
        PROVISIONING_NETWORK | RACKS,
    ),
}

EVERY_GUESS = guesses("bootstrap", "master-0", "master-1", "worker-0")
OWN_TERRAFORM = {"terraform.tfstate": tfstate(d.AWS_MASTERS)}
USER_PROVISIONED = {
    "none": (d.USER_PROVISIONED, EVERY_GUESS),
    "aws, with the user's own Terraform": (
        base(entries=d.CONFIGURED) | d.IGNITION | OWN_TERRAFORM,
        EVERY_GUESS,
    ),
    "Ignition moved away": (base("none", entries=d.CONFIGURED) | OWN_TERRAFORM, EVERY_GUESS),
    "past bootstrap": (
        d.USER_PROVISIONED | {LOG: d.log([*d.CONFIGURED, "debug Bootstrap status: complete"])},
        without(EVERY_GUESS, "bootstrap"),
    ),
    "what a destroyed cluster left": (
        d.CLUSTER_API | d.IGNITION | {LOG: d.log([*d.BOOTSTRAP_FAILED, *d.DESTROY, *d.CONFIGURED])},
        EVERY_GUESS,
    ),
}

SINGLE_NODE = {
    "in place": (
        d.SINGLE_NODE,
        {"master-0": "master-0.demo.example.com guess, api.demo.example.com guess"},
    ),
}

AGENT = {
    "static": (
        d.AGENT,
        {
            "cp-a": f"{MASTER_0} private",
            "cp-b": f"{MASTER_1} private",
            "app-a": "198.51.100.21 unknown",
        },
    ),
    "no hosts declared": (d.agent(), {"rendezvous": f"{MASTER_0} private", **guesses("worker-0")}),
    "one node": (
        d.agent(declared("sno"), controlPlane={"replicas": 1}, compute=[]),
        {"sno": f"{MASTER_0} private"},
    ),
    "names that differ only in their domain": (
        d.agent(
            declared("node.a.example.com", MASTER_0),
            declared("node.b.example.com", MASTER_1),
            compute=[],
        ),
        {"node": f"{MASTER_0} private", "node.b.example.com": f"{MASTER_1} private"},
    ),
}

UNPROVISIONED = {
    "stopped at manifests": (without(base(entries=d.CONFIGURED), d.METADATA), {}),
    "what a destroyed cluster left": (
        d.STAGED | {LOG: d.log([*d.BOOTSTRAP_FAILED, *d.DESTROY, *d.CONFIGURED])},
        {},
    ),
}

CASES = {
    "cluster-api": CLUSTER_API
    | {"a stray agent config": (d.CLUSTER_API | {"agent-config.yaml": {"hosts": []}}, ALL_HOSTS)},
    "bare-metal": BARE_METAL,
    "user-provisioned": USER_PROVISIONED,
    "single-node": SINGLE_NODE,
    "agent-based": AGENT,
    "unprovisioned": UNPROVISIONED,
    "log-only": {"failed": ({LOG: d.log(d.BOOTSTRAP_FAILED)}, {})},
}


@pytest.mark.parametrize(("kind", "case"), [(kind, case) for kind in CASES for case in CASES[kind]])
def test_kind_and_hosts(opened, kind, case):
    files, expected = CASES[kind][case]

    d.assert_reads_as(opened(files), kind, expected)
