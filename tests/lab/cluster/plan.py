"""The addresses, names and logins of the booted cluster."""

from tests.support.cluster_files import REGISTRY_TOKEN

DOMAIN = "demo.example.com"
BOOTSTRAP, BOOTSTRAP_PUBLIC = "192.0.2.10", "203.0.113.10"
MASTERS = {f"master-{n}": f"192.0.2.{20 + n}" for n in range(3)}
# One host runs all the site's servers, as the "helper node" of many sites does.
HELPER, HELPER_PUBLIC = "192.0.2.2", "203.0.113.2"
NAME_SERVERS = ("192.0.2.53", "192.0.2.54")

REGISTRY = "registry.example.com"
MIRROR = f"{HELPER}:5000"
REPOSITORY = "ocp/release"
REGISTRY_LOGIN = ("me", REGISTRY_TOKEN)

PROXY = "proxy.example.com:3128"
PROXY_LOGIN = ("me", "canary-proxy-password-7g8h")
