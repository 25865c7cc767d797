"""A stand-in kubelet behind a real kube-apiserver, which turns a WebSocket into SPDY for it.

It reports a status for each pod, and runs `exec` commands in a lab host. No container is made.
"""

import json
import os
import socketserver
import struct
import subprocess
import threading
import zlib
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

import pytest

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import Cancelled
from bootmedic.core.practice import objects
from tests.lab.kube import KubeServer
from tests.lab.network import Namespace

fcntl, pty, termios = (
    pytest.importorskip(name, reason="the stand-in kubelet needs Linux")
    for name in ("fcntl", "pty", "termios")
)

NODE, ADDRESS = "master-0", "192.0.2.20"
RUNNING = {"phase": "Running"}
_SYN_STREAM, _SYN_REPLY, _PING, _FIN = 1, 2, 6, 1
_STREAMS = ("input", "output", "error", "tty")  # in the order in which they are opened


class PodNamespace(Namespace):
    """Its API admits privileged pods, as OpenShift's does, and finds the node on its loopback."""

    def __init__(self):
        super().__init__(f"ip addr add {ADDRESS}/32 dev lo")

    def spawn(self, *words, log):
        more = ["--allow-privileged"] * str(words[0]).endswith("kube-apiserver")
        return super().spawn(*words, *more, log=log)


class Kubelet(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, namespace, folder):
        super().__init__(str(folder / "kubelet.sock"), _Exec)
        self.api = KubeServer(namespace, folder)
        self.host = None  # where commands run; with none, it hangs up on the API
        self.status = RUNNING  # what it reports of a new pod; with None, nothing
        self._lifetime = CancelToken()
        listen = f"OPENSSL-LISTEN:10250,fork,verify=0,cert={folder}/api.crt,key={folder}/api.key"
        onward = f"UNIX-CONNECT:{self.server_address}"
        namespace.spawn("socat", f"{listen},nodelay", onward, log=folder / "kubelet.log")
        node = objects.node(NODE, "master", ADDRESS, datetime.now(UTC))
        del node["status"]["addresses"][1:]  # the API would look the name up
        node["status"]["daemonEndpoints"] = {"kubeletEndpoint": {"Port": 10250}}
        self.api.add(node)
        spawn(self.serve_forever, "kubelet")
        self._reporting = spawn(self._report, "pod statuses")

    def pods(self):
        return self.api.call("GET", "/api/v1/pods")["items"]

    def namespaces(self):
        """Those not yet deleted. With no controller, the deleted ones stay as Terminating."""
        query = "labelSelector=bootmedic/run&fieldSelector=status.phase=Active"
        return self.api.call("GET", f"/api/v1/namespaces?{query}")["items"]

    def close(self):
        self._lifetime.cancel()
        self._reporting.result()
        self.shutdown()
        self.server_close()

    def _report(self):
        reported = set()
        with suppress(Cancelled):
            while True:
                self._lifetime.sleep(0.2)
                for pod in (each["metadata"] for each in self.pods()):
                    if self.status and pod["uid"] not in reported:
                        reported.add(pod["uid"])
                        path = f"/api/v1/namespaces/{pod['namespace']}/pods/{pod['name']}/status"
                        with suppress(OSError):  # it has been removed meanwhile
                            self.api.call("PATCH", path, {"status": self.status})


class _Exec(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.close_connection = True
        if self.server.host is None:
            return
        query = parse_qs(urlsplit(self.path).query)
        assert query["command"][:2] == ["chroot", "/host"]
        self.send_response(101)
        self.send_header("Connection", "Upgrade")
        self.send_header("Upgrade", "SPDY/3.1")
        self.send_header("X-Stream-Protocol-Version", "v4.channel.k8s.io")
        self.end_headers()
        self._lock, self._packer = threading.Lock(), zlib.compressobj()
        wanted = ["status", *(name for name in _STREAMS if name in query)]
        self._ids = {name: 2 * position + 1 for position, name in enumerate(wanted)}
        with suppress(OSError):
            self._serve(self._start(query["command"][2:]))

    do_GET = do_POST

    def log_message(self, *words):
        pass

    def _start(self, words):
        host, self._opened = self.server.host, threading.Event()
        if "tty" in self._ids:
            ours, theirs = pty.openpty()
            words, ends = ["setsid", "-wc", *words], [theirs] * 3
        else:
            ends = [subprocess.PIPE] * 3
        process = subprocess.Popen(
            host.namespace.command(*words),
            **dict(zip(("stdin", "stdout", "stderr"), ends, strict=True)),
            env={"PATH": os.environ["PATH"], "HOME": str(host.root)},
            bufsize=0,
        )
        if "tty" in self._ids:
            os.close(theirs)
            process.stdin, process.stdout = (
                os.fdopen(ours, "wb", 0),
                os.fdopen(os.dup(ours), "rb", 0),
            )
        spawn(lambda: self._answer(process), "exec output")
        return process.stdin

    def _serve(self, stdin):
        with stdin:
            while len(head := self.rfile.read(8)) == 8:
                first, rest = struct.unpack(">II", head)
                data, ended = self.rfile.read(rest & 0xFFFFFF), rest >> 24 & _FIN
                if first >> 31:
                    self._control(first & 0xFFFF, data)
                elif first == self._ids.get("input") and not stdin.closed:
                    with suppress(BrokenPipeError):
                        stdin.write(data)
                    if ended:
                        stdin.close()
                elif first == self._ids.get("tty") and data.strip() and not stdin.closed:
                    size = json.loads(data.splitlines()[-1])
                    window = struct.pack("4H", size["Height"], size["Width"], 0, 0)
                    fcntl.ioctl(stdin, termios.TIOCSWINSZ, window)

    def _control(self, kind, data):
        if kind == _PING:
            self._frame(0x80030000 | _PING, data)
        elif kind == _SYN_STREAM:
            no_headers = self._packer.compress(bytes(4)) + self._packer.flush(zlib.Z_SYNC_FLUSH)
            self._frame(0x80030000 | _SYN_REPLY, data[:4] + no_headers)
            if int.from_bytes(data[:4]) == max(self._ids.values()):
                self._opened.set()

    def _answer(self, process):
        self._opened.wait(30)
        sources = {"output": process.stdout, "error": process.stderr}
        copies = [spawn(lambda n=n: self._copy(sources[n], n), n) for n in sources if sources[n]]
        for copy in copies:
            copy.exception()
        causes = [{"reason": "ExitCode", "message": str(code := process.wait())}]
        failure = {"status": "Failure", "reason": "NonZeroExitCode", "details": {"causes": causes}}
        status = json.dumps(failure if code else {"status": "Success"}).encode()
        self._frame(self._ids["status"], status)
        self._frame(self._ids["status"], b"", _FIN)

    def _copy(self, source, name):
        with source, suppress(OSError):
            while data := source.read(1 << 15):
                self._frame(self._ids[name], data)
        self._frame(self._ids[name], b"", _FIN)

    def _frame(self, first, data, flags=0):
        with self._lock:
            self.wfile.write(struct.pack(">II", first, flags << 24 | len(data)) + data)
