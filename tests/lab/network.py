"""Real hosts in network namespaces. No packet can leave, and no process outlives the lab.

The laptop is on the public network. Its packets for the other networks go to a router that
silently drops them, as a cloud's edge does.
"""

import ctypes
import ipaddress
import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

from tests.support import guard

LAPTOP = "203.0.113.7"
_NETWORKS = {
    "public": ("203.0.113.0/24", "2001:db8:1::/64"),
    "private": ("192.0.2.0/24", "2001:db8:2::/64"),
    "inner": ("198.51.100.0/24",),
}
_TOOLS = ("unshare", "nsenter", "ip", "nft", "sshd", "ssh", "ssh-keygen", "socat", "sudo")
_CLONE_NEWNET = 0x40000000


@cache
def why_unavailable():
    if sys.platform != "linux" or os.geteuid() != 0:
        return "needs root on Linux, for the lab's network namespaces"
    if missing := [tool for tool in _TOOLS if not shutil.which(tool)]:
        return f"needs {', '.join(missing)}, for the lab"
    if subprocess.call(["unshare", "--net", "--mount", "true"], stderr=subprocess.DEVNULL):
        return "needs a system that lets root create namespaces: in a container, --privileged"
    return None


class Namespace:
    """Lives while its first process reads from us, so that it ends with us whatever happens."""

    def __init__(self, setup="true"):
        unshare = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child"]
        self._holder = subprocess.Popen(
            [*unshare, "--mount-proc", "bash", "-ec", f"ip link set lo up; {setup}; echo; read"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline(), "a namespace could not be set up"
        self.pid = self._holder.pid
        self._processes = []

    def command(self, *words):
        pid_namespace = f"--pid=/proc/{self.pid}/ns/pid_for_children"
        return ["nsenter", "-t", str(self.pid), "-n", "-m", "-u", pid_namespace, *map(str, words)]

    def sh(self, script, stdin=None):
        done = subprocess.run(
            self.command("sh", "-ec", script), input=stdin, text=True, capture_output=True
        )
        assert not done.returncode, f"{script}\n{done.stderr}"
        return done.stdout

    def ip(self, *commands):
        """Runs these commands of `ip` in one process, where process ids are the caller's."""
        batch = ["nsenter", "-t", str(self.pid), "-n", "ip", "-batch", "-"]
        subprocess.run(batch, input="\n".join(commands), text=True, check=True)

    def spawn(self, *words, log):
        with log.open("ab") as output:
            process = subprocess.Popen(
                self.command(*words), stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        self._processes.append(process)
        return process

    def close(self):
        self._holder.communicate()
        for process in self._processes:
            process.wait()


class Lab:
    def __init__(self, folder):
        self.folder = folder
        self.folder.mkdir()
        self._kept = ExitStack()
        self._plugs = 0

    def __enter__(self):
        bridges = "; ".join(f"ip link add {name} up type bridge" for name in _NETWORKS)
        self._edge = self.namespace(
            f"{bridges}; echo 0 > /proc/sys/net/ipv4/ip_forward; ip addr add 203.0.113.1/24 dev "
            "public"
        )
        resolver = self.folder / "nsswitch.conf"
        resolver.write_text("passwd: files\ngroup: files\nhosts: files\n")
        self.laptop = self.namespace(f"mount --bind {resolver} /etc/nsswitch.conf")
        self.plug(self.laptop, LAPTOP, "2001:db8:1::7")
        self.laptop.sh(
            "for net in 192.0.2 198.51.100; do ip route add $net.0/24 via 203.0.113.1 metric "
            "9; done"
        )
        self._outside = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        with Path(f"/proc/{self.laptop.pid}/ns/net").open(encoding="utf-8") as inside:
            _enter(inside.fileno())
        self._names = guard.names_file()
        self.set_dns({})
        return self

    def __exit__(self, *error):
        _enter(self._outside)
        os.close(self._outside)
        self._kept.close()

    def keep(self, thing):
        """Closes it when the lab ends, the last one first."""
        return self._kept.enter_context(closing(thing))

    def namespace(self, setup="true"):
        return self.keep(Namespace(setup))

    def set_dns(self, names):
        """What the laptop resolves: a list of addresses for each name."""
        self._names.write_text(json.dumps(names))

    def plug(self, namespace, *addresses):
        """Connect a namespace to the network of each address."""
        outside, inside = [], []
        for network, cidrs in _NETWORKS.items():
            own = [
                f"{address}/{net.prefixlen}"
                for net in map(ipaddress.ip_network, cidrs)
                for address in addresses
                if ipaddress.ip_address(address) in net
            ]
            if not own:
                continue
            self._plugs += 1
            peer = f"peer name {network} netns {namespace.pid}"
            outside.append(f"link add port{self._plugs} master {network} up type veth {peer}")
            inside += (f"addr add {a} dev {network} {'nodad' if ':' in a else ''}" for a in own)
            inside.append(f"link set {network} up")
        self._edge.ip(*outside)
        namespace.ip(*inside)

    def connect_vpn(self):
        self.plug(self.laptop, "192.0.2.7")


def _enter(descriptor):
    if ctypes.CDLL(None, use_errno=True).setns(descriptor, _CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), "setns failed")
