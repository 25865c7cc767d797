"""Runs the command in a fork of a Python that has imported the engine and compiled the rules.

That spares each run more than a second. The fork is a process of its own, with the caller's
variables, folder and network namespace. Only Linux does this.
"""

import atexit
import ctypes
import gc
import importlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

_READ_AT_START = re.compile(r"PYTHON(?!_KEYRING)|LANG|LC_|TZ")
_one_at_a_time = threading.Lock()


def possible():
    return sys.platform == "linux" and not _one_at_a_time.locked()


def run(command, stdin, timeout):
    """Works like `subprocess.run` with `input` and `capture_output`."""
    request = {"argv": command, "env": dict(os.environ), "cwd": str(Path.cwd()), "timeout": timeout}
    with _one_at_a_time, ThreadPoolExecutor() as pool:
        server = _server(frozenset(v for v in os.environ.items() if _READ_AT_START.match(v[0])))
        (its_in, feed), (out, its_out), (err, its_err) = os.pipe(), os.pipe(), os.pipe()
        passed = [its_in, its_out, its_err, os.open("/proc/thread-self/ns/net", os.O_RDONLY)]
        socket.send_fds(server, [json.dumps(request).encode()], passed)
        for descriptor in passed:
            os.close(descriptor)
        pool.submit(_write, feed, stdin)
        outputs = pool.map(_read, (out, err))
        status = int(server.recv(100))
        assert status != -signal.SIGALRM, f"{command} did not end in {timeout} seconds"
        return subprocess.CompletedProcess(command, status, *outputs)


def _write(descriptor, data):
    with suppress(BrokenPipeError), os.fdopen(descriptor, "wb") as pipe:
        pipe.write(data)


def _read(descriptor):
    with os.fdopen(descriptor, "rb") as pipe:
        return pipe.read()


@cache
def _server(variables):
    """Starts one for each set of the variables that Python reads only when it starts."""
    ours, its = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with its:
        # Python suits its standard streams to what they are at its start.
        process = subprocess.Popen(
            [sys.executable, "-P", __file__, str(its.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[its.fileno()],
        )
    assert ours.recv(100), process.communicate()[0].decode()
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours


def _serve(tests):
    sys.modules["invoke"] = None  # as the command does
    for name in ("bootmedic.cli.main", "bootmedic.cli.commands.diagnose", "paramiko"):
        importlib.import_module(name)
    importlib.import_module("bootmedic.core.signatures.rulebook").load_rulebook()
    gc.freeze()
    tests.send(b"ready")
    while True:
        request, descriptors, _, _ = socket.recv_fds(tests, 1 << 20, 4)
        if not request:
            os._exit(0)
        if not (child := os.fork()):
            tests.close()
            _become_the_command(descriptors, **json.loads(request))
        for descriptor in descriptors:
            os.close(descriptor)
        tests.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def _become_the_command(descriptors, argv, env, cwd, timeout):
    *streams, network = descriptors
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
    if os.fstat(network).st_ino != Path("/proc/self/ns/net").stat().st_ino:
        assert ctypes.CDLL(None).setns(network, 0) == 0
    for descriptor in descriptors:
        os.close(descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[:] = argv
    signal.alarm(timeout)
    sys.modules["bootmedic.cli.main"].run()


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
