"""What paramiko gets wrong on a shared connection, against real OpenSSH."""

import threading
from contextlib import closing

import pytest
from paramiko.common import cMSG_CHANNEL_DATA

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.model.history import Purpose
from bootmedic.core.ssh.session import open_session, output_of


@pytest.mark.parametrize("next_channel_opens_first", [False, True])
def test_data_that_is_overtaken_by_its_channels_close_harms_nothing(site, next_channel_opens_first):
    case = site.cluster(masters=0).open()
    with closing(case.connect(case.host("bootstrap"), Purpose.TERMINAL, CancelToken())) as link:
        held, released = threading.Event(), threading.Event()
        send = link.transport._send_user_message

        def hold_data(message):
            if message.asbytes()[:1] == cMSG_CHANNEL_DATA and not held.is_set():
                held.set()
                released.wait()
            send(message)

        link.transport._send_user_message = hold_data
        first = open_session(link, "cat", None)
        late = spawn(lambda: first.send(b"late"), "late")
        held.wait()
        first.close()
        first.recv_exit_status()
        assert (
            output_of(link, "sleep 0.2; echo a", 10, CancelToken()) == b"a\n"
        )  # its number is free
        second = open_session(link, "cat", None) if next_channel_opens_first else None
        released.set()
        late.result()

        second = second or open_session(link, "cat", None)
        second.sendall(b"its own")
        second.shutdown_write()
        assert second.makefile().read() == b"its own"
