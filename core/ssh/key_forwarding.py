"""Lends keys to one session through an agent that only lists and signs."""

from collections.abc import Sequence
from contextlib import suppress

import paramiko

from bootmedic.core.concurrency import spawn
from bootmedic.core.ssh.transport import LOST

_FAILURE, _LIST, _LISTED, _SIGN, _SIGNED = (bytes([code]) for code in (5, 11, 12, 13, 14))
_RSA_HASHES = {2: "rsa-sha2-256", 4: "rsa-sha2-512"}
_LARGEST_REQUEST = 256 << 10


def forward_keys(channel: paramiko.Channel, keys: Sequence[paramiko.PKey]) -> None:
    """Offer the keys to a session, before its shell starts."""

    def asked(agent_channel: paramiko.Channel) -> None:  # on the transport's own thread
        spawn(lambda: _serve(agent_channel, keys), "agent")

    channel.request_forward_agent(asked)


def _serve(channel: paramiko.Channel, keys: Sequence[paramiko.PKey]) -> None:
    with suppress(*LOST), channel, channel.makefile("rb") as requests:
        while len(head := requests.read(4)) == 4:
            if (size := int.from_bytes(head, "big")) > _LARGEST_REQUEST:
                return
            answer = _answer(paramiko.Message(requests.read(size)), keys)
            channel.sendall(len(answer).to_bytes(4, "big") + answer)


def _answer(request: paramiko.Message, keys: Sequence[paramiko.PKey]) -> bytes:
    kind, answer = request.get_byte(), paramiko.Message()
    if kind == _LIST:
        answer.add_byte(_LISTED).add_int(len(keys))
        for key in keys:
            answer.add_string(key.asbytes()).add_string("bootmedic")
    elif kind == _SIGN:
        blob, data, flags = request.get_binary(), request.get_binary(), request.get_int()
        for key in keys:
            if key.asbytes() == blob:
                signature = key.sign_ssh_data(data, _RSA_HASHES.get(flags))
                return answer.add_byte(_SIGNED).add_string(bytes(signature)).asbytes()
    return answer.asbytes() or _FAILURE
