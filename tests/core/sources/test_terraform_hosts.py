import pytest

from tests.support import install_dirs as d
from tests.support.install_dirs import (
    ALL_HOSTS,
    FIXED,
    FLOATING,
    INTERNAL,
    LOG,
    MASTER_0,
    MASTER_1,
    PRIVATE_MASTERS,
    PROVISIONING_NETWORK,
    REMOVED,
    STATE,
    base,
    guesses,
    masters,
    resource,
    tfstate,
    without,
)

STAGE_FAILED = d.log([*d.PROVISIONING, 'error failure applying terraform for "bootstrap" stage'])


def single(platform, *resources, details=None):
    return {**base(platform, details), "terraform.tfstate": tfstate(*resources)}


def staged(platform, bootstrap, stage="cluster", outputs=None, **changes):
    return {
        **base(platform, **changes),
        "bootstrap.tfvars.json": bootstrap,
        f"{stage}.tfvars.json": outputs or {"control_plane_ips": [MASTER_0, MASTER_1]},
    }


def nic(**attributes):
    return {"network_interface": [attributes]}


def version_3(path, resources):
    primary = {key: {"primary": {"attributes": value}} for key, value in resources.items()}
    return {"path": ["root", path], "resources": primary}


NOVA = "openstack_compute_instance_v2"
TERRAFORM = {
    "aws": (d.TERRAFORM, ALL_HOSTS),
    "aws, internal": (
        single(
            "aws",
            resource(
                "module.bootstrap.aws_instance.bootstrap", {"public_ip": "", "private_ip": FIXED}
            ),
            resource("aws_instance.master", {"private_ip": "192.0.2.99"}, mode="data"),
            resource("aws_lb.api_external", {"dns_name": "lb.example.com"}),
            d.AWS_MASTERS,
        ),
        INTERNAL,
    ),
    "state version 3": (
        base("gcp")
        | {
            "terraform.tfstate": {
                "version": 3,
                "modules": [
                    version_3(
                        "bootstrap",
                        {
                            "google_compute_instance.bootstrap": {
                                "network_interface.0.access_config.0.nat_ip": FLOATING,
                                "network_interface.0.network_ip": FIXED,
                            }
                        },
                    ),
                    version_3(
                        "masters",
                        {
                            "aws_instance.master.1": {"private_ip": MASTER_1},
                            "aws_instance.master.0": {"private_ip": MASTER_0},
                        },
                    ),
                ],
            }
        },
        ALL_HOSTS,
    ),
    "openstack": (
        single(
            "openstack",
            resource(f"module.bootstrap.{NOVA}.bootstrap", {"access_ip_v4": FIXED}),
            resource(
                "module.bootstrap.openstack_networking_floatingip_v2.bootstrap_fip",
                {"address": FLOATING},
            ),
            resource(f"module.masters.{NOVA}.master_conf_1", {"access_ip_v4": MASTER_1}),
            resource(f"module.masters.{NOVA}.master_conf_0", {"access_ip_v4": MASTER_0}),
        ),
        ALL_HOSTS,
    ),
    "azure": (
        single(
            "azure",
            resource(
                "module.bootstrap.azurerm_public_ip.bootstrap_public_ip_v4",
                {"ip_address": FLOATING},
            ),
            resource(
                "module.bootstrap.azurerm_network_interface.bootstrap",
                {"private_ip_address": FIXED},
            ),
            resource(
                "module.vnet.azurerm_public_ip.cluster_public_ip", {"ip_address": "203.0.113.9"}
            ),
            masters(
                "module.master.azurerm_network_interface.master",
                lambda ip: {"private_ip_address": ip},
            ),
        ),
        ALL_HOSTS,
    ),
    "gcp": (
        single(
            "gcp",
            resource(
                "module.bootstrap.google_compute_instance.bootstrap",
                nic(network_ip=FIXED, access_config=[{"nat_ip": FLOATING}]),
            ),
            masters("module.master.google_compute_instance.master", lambda ip: nic(network_ip=ip)),
        ),
        ALL_HOSTS,
    ),
    "vsphere": (
        single(
            "vsphere",
            resource("module.bootstrap.vsphere_virtual_machine.vm", {"moid": "vm-7"}),
            masters(
                "module.master.vsphere_virtual_machine.vm", lambda ip: {"default_ip_address": ip}
            ),
        ),
        guesses("bootstrap") | PRIVATE_MASTERS,
    ),
    "libvirt": (
        single(
            "libvirt",
            resource("module.bootstrap.libvirt_domain.bootstrap", nic(hostname="b.example.com")),
            masters("libvirt_domain.master", lambda ip: nic(addresses=[ip])),
        ),
        {"bootstrap": "b.example.com private", **PRIVATE_MASTERS},
    ),
    "bare metal": (
        single(
            "baremetal",
            resource("module.bootstrap.libvirt_domain.bootstrap", {}),
            masters(
                "module.masters.ironic_introspection.openshift-master-introspection",
                lambda ip: {"interfaces": [{"ip": ip}]},
            ),
            details={"bootstrapProvisioningIP": "198.51.100.2"},
        ),
        PROVISIONING_NETWORK | PRIVATE_MASTERS,
    ),
    "bootstrap removed": (single("aws", d.AWS_MASTERS), REMOVED),
    "apply failed before the bootstrap host": (
        single("aws", d.AWS_MASTERS) | {LOG: STAGE_FAILED},
        PRIVATE_MASTERS,
    ),
}

STAGED = {
    "aws": (d.STAGED, ALL_HOSTS),
    **{
        platform: (
            staged(platform, {"bootstrap_ip": FLOATING}, stage),
            {"bootstrap": f"{FLOATING} public", **PRIVATE_MASTERS},
        )
        for platform, stage in (("azure", "cluster"), ("gcp", "cluster"), ("openstack", "masters"))
    },
    "powervs, whose balancer leads to the bootstrap host": (
        staged("powervs", {"bootstrap_private_ip": FIXED}),
        {**INTERNAL, "bootstrap": f"api.demo.example.com public, {FIXED} private"},
    ),
    "powervs, internal": (
        staged("powervs", {"bootstrap_private_ip": FIXED}, publish="Internal"),
        INTERNAL,
    ),
    "libvirt": (staged("libvirt", {"bootstrap_ip": FIXED}), INTERNAL),
    "published internally": (
        staged("aws", {"bootstrap_ip": FLOATING}, publish="Internal"),
        {"bootstrap": f"{FLOATING} private", **PRIVATE_MASTERS},
    ),
    "only the state says that the address is private": (
        without(staged("openstack", {"bootstrap_ip": FIXED}), STATE)
        | {
            "terraform.bootstrap.tfstate": tfstate(
                resource(f"{NOVA}.bootstrap", {"access_ip_v4": FIXED})
            )
        },
        INTERNAL,
    ),
    "vsphere ids are no addresses": (
        staged("vsphere", {"bootstrap_moid": "vm-7"}, "master", {"control_plane_moids": ["vm-8"]}),
        guesses("bootstrap", "master-0"),
    ),
    "bare metal": (
        staged(
            "baremetal",
            {"other": 1},
            "masters",
            {"control_plane_interfaces": [[{"ip": MASTER_0}], [{"ip": MASTER_1}]]},
            details={"bootstrapProvisioningIP": "198.51.100.2"},
        ),
        PROVISIONING_NETWORK | PRIVATE_MASTERS,
    ),
    "the last stage failed": (
        without(d.STAGED, "bootstrap.tfvars.json") | {LOG: STAGE_FAILED},
        ALL_HOSTS,
    ),
    "the last stage failed with nothing made": (
        without(d.STAGED, "bootstrap.tfvars.json")
        | {LOG: STAGE_FAILED, "terraform.bootstrap.tfstate": tfstate()},
        PRIVATE_MASTERS,
    ),
    "the first stage failed": (
        base() | {LOG: STAGE_FAILED, "terraform.cluster.tfstate": tfstate(d.AWS_MASTERS)},
        PRIVATE_MASTERS,
    ),
    "bootstrap removed": (d.STAGED | {"terraform.bootstrap.tfstate": tfstate()}, REMOVED),
    "a malformed state proves no removal": (
        d.STAGED | {"terraform.bootstrap.tfstate": {"resources": "junk"}},
        {"bootstrap": f"{FLOATING} public", **PRIVATE_MASTERS},
    ),
}

CASES = {"terraform": TERRAFORM, "staged-terraform": STAGED}


@pytest.mark.parametrize(("kind", "case"), [(kind, case) for kind in CASES for case in CASES[kind]])
def test_kind_and_hosts(opened, kind, case):
    files, expected = CASES[kind][case]

    d.assert_reads_as(opened(files), kind, expected)
