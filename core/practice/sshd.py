"""A practice machine's SSH server: the real protocol in front of a scripted shell."""

import socket
import struct
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import Any

import paramiko
from paramiko.common import (
    AUTH_FAILED,
    AUTH_SUCCESSFUL,
    OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED,
    OPEN_FAILED_CONNECT_FAILED,
    OPEN_SUCCEEDED,
    cMSG_CHANNEL_OPEN_FAILURE,
)

from bootmedic.core.concurrency import spawn
from bootmedic.core.keys.private import recognise
from bootmedic.core.net.stream import Failure, Stream, send_all
from bootmedic.core.practice.network import Network
from bootmedic.core.practice.sftp import PracticeFiles
from bootmedic.core.practice.shell import Shell
from bootmedic.core.practice.world import Machine
from bootmedic.core.ssh.transport import LOST

_BANNER = "SSH-2.0-OpenSSH_8.7"


def serve_ssh(machine: Machine, network: Network, connection: socket.socket) -> None:
    if time.monotonic() < machine.rebooting_until:
        return
    if machine.sshd_replaced:
        machine.log("sshd", "-R not supported here")
        linger = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)  # closing then resets
        return
    server = _Server(machine, network)
    with closing(_Transport(connection)) as transport, network.lifetime.on_cancel(transport.close):
        transport.local_version = _BANNER
        transport.add_server_key(recognise(machine.host_key.private).signer())
        transport.set_subsystem_handler("sftp", paramiko.SFTPServer, PracticeFiles, machine)
        transport.start_server(threading.Event(), server)
        sessions: list[paramiko.Channel] = []  # paramiko closes a channel that nobody holds
        while transport.is_active():
            if (channel := transport.accept(1)) is None:
                continue
            if onward := server.forwards.pop(channel.get_id(), None):
                spawn(partial(_carry, channel, onward), "practice forward")
                spawn(partial(_carry, onward, channel), "practice forward")
            else:
                sessions = [channel, *(session for session in sessions if not session.closed)]


class _Transport(paramiko.Transport):
    """Starts a command only once its request is answered, so that a quick one cannot end first."""

    after_reply: Callable[[], object] | None = None

    refusal = ""  # why the latest forward failed: paramiko would send no reason

    def _send_message(self, message: Any) -> None:
        packet = message.asbytes()
        if packet[:1] == cMSG_CHANNEL_OPEN_FAILURE:
            message = (
                paramiko.Message().add_bytes(packet[:9]).add_string(self.refusal).add_string("")
            )
        super()._send_message(message)  # type: ignore[misc]

    def _send_user_message(self, message: Any) -> None:
        super()._send_user_message(message)  # type: ignore[misc]
        if self.after_reply and threading.current_thread() is self:
            work, self.after_reply = self.after_reply, None
            spawn(work, "practice shell")


class _Server(paramiko.ServerInterface):
    def __init__(self, machine: Machine, network: Network) -> None:
        self.forwards: dict[int, Stream] = {}
        self._machine = machine
        self._network = network
        self._terminals: set[int] = set()

    def get_allowed_auths(self, username: str) -> str:
        return "publickey"

    def check_auth_publickey(self, username: str, key: paramiko.PKey) -> int:
        known = any(key.get_base64() in line.split() for line in self._machine.authorized_keys)
        return AUTH_SUCCESSFUL if known and username == "core" else AUTH_FAILED

    def check_channel_request(self, kind: str, chanid: int) -> int:
        return OPEN_SUCCEEDED if kind == "session" else OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED

    def check_channel_direct_tcpip_request(
        self, chanid: int, origin: tuple[str, int], destination: tuple[str, int]
    ) -> int:
        try:
            self.forwards[chanid] = self._network.connect_inside(*destination, 0.2)
        except Failure as failure:
            transport = threading.current_thread()
            assert isinstance(transport, _Transport)
            transport.refusal = failure.detail
            return OPEN_FAILED_CONNECT_FAILED
        return OPEN_SUCCEEDED

    def check_channel_pty_request(self, channel: paramiko.Channel, *details: Any) -> bool:
        self._terminals.add(channel.get_id())
        return True

    def check_channel_window_change_request(self, *details: Any) -> bool:
        return True

    def check_channel_shell_request(self, channel: paramiko.Channel) -> bool:
        return self._start(channel, None)

    def check_channel_exec_request(self, channel: paramiko.Channel, command: bytes) -> bool:
        return self._start(channel, command.decode(errors="replace"))

    def _start(self, channel: paramiko.Channel, command: str | None) -> bool:
        shell = Shell(self._machine, channel, terminal=channel.get_id() in self._terminals)

        def run() -> None:
            with suppress(*LOST), channel:
                channel.send_exit_status(
                    shell.interact() if command is None else shell.run(command)
                )

        transport = channel.get_transport()
        assert isinstance(transport, _Transport)
        transport.after_reply = run
        return True


def _carry(source: Stream, sink: Stream) -> None:
    with suppress(*LOST), closing(sink):
        while data := source.recv(1 << 16):
            send_all(sink, data)
