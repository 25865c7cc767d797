"""OpenStack as the engine sees it. Importing this does not import the SDK."""

from bootmedic.core.model.cluster import Cluster
from bootmedic.core.platforms.api.protocol import Access, Cloud, Provider
from bootmedic.core.platforms.openstack import configuration, typed
from bootmedic.core.platforms.openstack.entry import Entry

_KINDS_OF_LOGIN = (
    {"username": "user", "password": "unused", "project_id": "project"},
    {"token": "unused", "project_id": "project"},
    {"application_credential_id": "id", "application_credential_secret": "unused"},
)


class OpenStackProvider:
    """Logs in with an entry of clouds.yaml, or with typed credentials."""

    typed_fields = typed.FIELDS

    def profiles(self) -> list[str]:
        return configuration.own_names()

    def open(self, cluster: Cluster, access: Access) -> Cloud:
        if any(access.typed.values()):
            entry = typed.entry(access.typed)
        else:
            entry = configuration.choose(access.profile or cluster.cloud_name, access)

        from bootmedic.core.platforms.openstack.cloud import OpenStack

        return OpenStack(cluster, entry, access.timeout)

    def self_check(self) -> str:
        from bootmedic.core.platforms.openstack.login import Login

        plugins = []
        for login in _KINDS_OF_LOGIN:
            settings = {"auth": {"auth_url": "https://keystone.example.com/v3", **login}}
            plugins.append(type(Login(Entry("the check", "", settings), 1).session.auth).__name__)
        return f"logins by {', '.join(plugins)}"


PROVIDER: Provider = OpenStackProvider()
