"""The files of the host that runs haproxy, two dnsmasq, chrony, squid and two registries."""

import subprocess

import bcrypt
import yaml

from tests.lab.cluster import release
from tests.lab.cluster.plan import (
    BOOTSTRAP,
    DOMAIN,
    HELPER,
    MASTERS,
    MIRROR,
    NAME_SERVERS,
    PROXY,
    PROXY_LOGIN,
    REGISTRY,
    REGISTRY_LOGIN,
)
from tests.lab.systemd_host import UNITS, service

PORTS = (53, 123, 443, 3128, 5000, 6443, 22623)
BACKENDS = (BOOTSTRAP, *MASTERS.values())


def files(certificate):
    return {
        "/etc/resolv.conf": f"nameserver {NAME_SERVERS[0]}\n",
        "/etc/pki/server.pem": certificate,
        **balancer(),
        **name_server(0),
        **name_server(1),
        **proxy(),
        **_time_server(),
        **_registry("registry", f"{HELPER}:443"),
        **_registry("mirror", MIRROR),
        **release.stored_in("/var/lib/registry"),
    }


def balancer(api=BACKENDS, config=BACKENDS, mode="tcp"):
    lines = ["global", " maxconn 100", " nbthread 1", "defaults", f" mode {mode}"]
    lines += [" timeout connect 10s", " timeout client 1m", " timeout server 1m"]
    # A backend that has just stopped costs no request, so no test has to wait for a health check.
    lines += [" retries 3", " option redispatch 1", " balance roundrobin"]
    for port, backends in ((6443, api), (22623, config)):
        lines += [f"listen port-{port}", f" bind :{port}"]
        lines += [f" server {each} {each}:{port} check inter 200ms rise 1" for each in backends]
    return {
        "/etc/haproxy/haproxy.cfg": "\n".join(lines) + "\n",
        f"{UNITS}/haproxy.service": service(
            "/usr/sbin/haproxy -Ws -f /etc/haproxy/haproxy.cfg", "Type=notify"
        ),
    }


def name_server(number, without=None):
    names = [f"api.{DOMAIN}", f"api-int.{DOMAIN}", REGISTRY, PROXY.partition(":")[0]]
    lines = ["no-resolv", "no-hosts", "bind-interfaces", "local=/example.com/", "user=root"]
    lines += [f"listen-address={NAME_SERVERS[number]}", f"pid-file=/run/dnsmasq-{number}.pid"]
    lines += [f"host-record={name},{HELPER}" for name in names if name != without]
    lines += [f"address=/apps.{DOMAIN}/{HELPER}"]
    return {
        f"/etc/dnsmasq-{number}.conf": "\n".join(lines) + "\n",
        f"{UNITS}/dnsmasq-{number}.service": service(
            f"/usr/sbin/dnsmasq --conf-file=/etc/dnsmasq-{number}.conf", "Type=forking"
        ),
    }


def proxy():
    """It wants a login, and as Debian's and Red Hat's do, it connects only to port 443."""
    user, password = PROXY_LOGIN
    command = ["openssl", "passwd", "-apr1", "-stdin"]
    hashed = subprocess.check_output(command, input=password, text=True)
    return {
        "/etc/squid/users": f"{user}:{hashed}",
        "/etc/squid/blocked": "blocked.example.com\n",
        "/etc/squid/squid.conf": """
http_port 3128
auth_param basic program /usr/lib/squid/basic_ncsa_auth /etc/squid/users
acl known proxy_auth REQUIRED
acl tls port 443
acl blocked dstdomain -n "/etc/squid/blocked"
http_access deny CONNECT !tls
http_access deny blocked
http_access allow known
pid_filename none
access_log none
cache_log /dev/null
cache deny all
max_filedescriptors 256
pinger_enable off
visible_hostname proxy
""",
        f"{UNITS}/squid.service": service("/usr/sbin/squid -N", "KillSignal=SIGKILL"),
    }


def _time_server():
    # -x keeps chrony off the clock, which is that of the machine that runs the tests.
    command = "/usr/sbin/chronyd -x -n -u root 'local stratum 8' 'allow 192.0.2.0/24'"
    return {f"{UNITS}/chronyd.service": service(command)}


def _registry(name, address):
    user, password = REGISTRY_LOGIN
    hashed = bcrypt.hashpw(password.encode(), bcrypt.gensalt(4)).decode()
    pair = dict.fromkeys(("certificate", "key"), "/etc/pki/server.pem")
    settings = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": "/var/lib/registry"}},
        "auth": {"htpasswd": {"realm": name, "path": f"/etc/{name}/users"}},
        "http": {"addr": address, "tls": pair},
    }
    return {
        f"/etc/{name}/users": f"{user}:{hashed}\n",
        f"/etc/{name}/config.yml": yaml.safe_dump(settings),
        f"{UNITS}/{name}.service": service(f"docker-registry serve /etc/{name}/config.yml"),
    }
