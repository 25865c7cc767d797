"""OpenStack as the engine sees it. Importing this does not import the SDK."""

from bootmedic.core.model.cluster import Cluster
from bootmedic.core.platforms.api.protocol import Access, Cloud, Provider, TypedField
from bootmedic.core.platforms.openstack import configuration, typed


class OpenStackProvider:
    @property
    def typed_fields(self) -> tuple[TypedField, ...]:
        return typed.FIELDS

    def profiles(self) -> list[str]:
        return configuration.own_names()

    def open(self, cluster: Cluster, access: Access) -> Cloud:
        if any(access.typed.values()):
            entry = typed.entry(access.typed)
        else:
            entry = configuration.choose(access.profile or cluster.cloud_name, access)

        from bootmedic.core.platforms.openstack.cloud import OpenStack

        return OpenStack(cluster, entry, access.timeout)


PROVIDER: Provider = OpenStackProvider()
