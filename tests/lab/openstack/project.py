"""A fresh project, and in it what the installer would build."""

import time
import uuid

from tests.lab.openstack import settings
from tests.lab.openstack.asking import INFRA, write_clouds
from tests.support.waiting import wait_until

TAG = f"openshiftClusterID={INFRA}"
PASSWORD = "canary-openstack-password"
MACHINE_NETWORK = "192.0.2.0/24"


class Project:
    """`api` is an SDK connection of the project's member, and `admin` one of the cloud's."""

    def __init__(self, servers):
        self._servers = servers
        self.admin = servers.connect()
        self.name = f"project-{uuid.uuid4().hex[:8]}"
        self.id = self.admin.identity.create_project(name=self.name, domain_id="default").id
        self.auth = self.add_user("member")
        self.api = servers.connect(**self.auth)
        self.external = next(self.admin.network.networks(name="external"))
        self.network = self.subnet = self.router = self.group = None
        self.servers, self.ports, self.floating_ips = {}, {}, {}  # by short name

    def add_user(self, role):
        """Returns the `auth` section for a new user with that role in the project."""
        identity, name = self.admin.identity, f"{self.name}-{role}"
        user = identity.create_user(name=name, password=PASSWORD, domain_id="default")
        found = next(identity.roles(name=role), None) or identity.create_role(name=role)
        identity.assign_project_role_to_user(self.id, user, found)
        own = {"username": name, "password": PASSWORD, "project_name": self.name}
        return {**settings.ADMIN, **own, "auth_url": self._servers.auth_url}

    def write_clouds_yaml(self, home, auth=None):
        entry = {"auth": auth or self.auth, "region_name": settings.REGION}
        write_clouds(home / ".config" / "openstack", openstack=entry)

    def install(self, masters=3, ssh_from=MACHINE_NETWORK, floating_ip=None):
        """The bootstrap host is 192.0.2.10, with a floating IP; master-N is 192.0.2.(20 + N)."""
        self.add_network()
        self.add_router()
        self.add_group(ssh_from)
        self.add_server("bootstrap", "192.0.2.10")
        for n in range(masters):
            self.add_server(f"master-{n}", f"192.0.2.{20 + n}")
        self.add_floating_ip("bootstrap", floating_ip)
        self.wait_for_servers()
        return self

    def add_network(self):
        neutron = self.api.network
        self.network = self._tagged(neutron.create_network(name=f"{INFRA}-openshift"))
        self.subnet = self._tagged(
            neutron.create_subnet(
                name=f"{INFRA}-nodes",
                network_id=self.network.id,
                ip_version=4,
                cidr=MACHINE_NETWORK,
                allocation_pools=[{"start": "192.0.2.100", "end": "192.0.2.254"}],
            )
        )

    def add_router(self):
        self.router = self._tagged(
            self.api.network.create_router(
                name=f"{INFRA}-external-router",
                external_gateway_info={"network_id": self.external.id},
            )
        )
        self.api.network.add_interface_to_router(self.router, subnet=self.subnet.id)

    def add_group(self, ssh_from=MACHINE_NETWORK):
        self.group = self._tagged(self.api.network.create_security_group(name=f"{INFRA}-master"))
        for port, source in ((22, ssh_from), (22623, MACHINE_NETWORK), (6443, "0.0.0.0/0")):
            self.allow(port, remote_ip_prefix=source)

    def allow(self, port, **more):
        rule = {"direction": "ingress", "protocol": "tcp", "security_group_id": self.group.id}
        return self.api.network.create_security_group_rule(
            port_range_min=port, port_range_max=port, **{**rule, **more}
        )

    def add_port(self, name, address=None, **more):
        fixed = {"subnet_id": self.subnet.id, **({"ip_address": address} if address else {})}
        port = {"security_group_ids": [self.group.id]} if self.group else {}
        self.ports[name] = self.api.network.create_port(
            name=f"{INFRA}-{name}", network_id=self.network.id, fixed_ips=[fixed], **port | more
        )
        return self.ports[name]

    def add_server(self, name, address=None, *, own=True, flavor="small"):
        """Starts to boot it. One that is not `own` gets the bare name, and no metadata."""
        self.servers[name] = self.api.compute.create_server(
            name=f"{INFRA}-{name}" if own else name,
            flavor_id=flavor,
            image_id=next(self.api.image.images(name="rhcos")).id,
            networks=[{"port": self.add_port(name, address).id}],
            metadata={"openshiftClusterID": INFRA} if own else {},
        )
        return self.servers[name]

    def wait_for_servers(self):
        def settled():
            time.sleep(0.2)  # asking takes the processor from the servers
            return not list(self.api.compute.servers(details=False, status="BUILD"))

        wait_until(settled, seconds=90)

    def add_floating_ip(self, name, address=None, *, own=True):
        """On the port of that name, if there is one. By default it is in 127.20.0.0/24.

        An address may be chosen, there below .100, or in the lab's 203.0.113.0/24 below .240.
        """
        neutron = self.admin.network  # a member may not choose
        where = {"floating_ip_address": address}
        if not address:
            where = {"subnet_id": next(neutron.subnets(name="loopback")).id}
        ip = neutron.create_ip(
            project_id=self.id,
            floating_network_id=self.external.id,
            port_id=self.ports[name].id if name in self.ports else None,
            description=f"{INFRA}-{name}-fip" if own else "",
            **where,
        )
        self.floating_ips[name] = self._tagged(ip) if own else ip
        return ip

    def close(self):
        """Gives back the external addresses, which are all that projects share."""
        neutron = self.admin.network
        for ip in list(neutron.ips(project_id=self.id)):
            neutron.delete_ip(ip)
        for router in list(neutron.routers(project_id=self.id)):
            neutron.update_router(router, external_gateway_info={})

    def _tagged(self, resource):
        self.api.network.set_tags(resource, [TAG])
        return resource
