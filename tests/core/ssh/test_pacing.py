import asyncio

import pytest

from bootmedic.core.net.dialer import refuse_metadata_service
from bootmedic.core.net.stream import Failure
from bootmedic.core.ssh.pacing import Penalties, Slots


def test_penalties_never_near_the_ban_however_fast_probes_come():
    now, owed, worst = 0.0, 0.0, 0.0
    penalties = Penalties(lambda: now)
    for _ in range(100):
        wait = penalties.charge("host", 1)
        now += wait
        owed = max(owed - wait, 0) + 1
        worst = max(worst, owed)
    assert worst + 5 < 15
    assert penalties.charge("another host", 1) == 0


@pytest.mark.parametrize(("hold_seconds", "started"), [(60, [0, 1]), (0, [0, 1, 2, 3, 4])])
def test_stalled_work_lets_the_next_start_in_order_up_to_a_limit(hold_seconds, started):
    slots, order = Slots(2, hold_seconds, most=5), []

    async def stall(number):
        async with slots.one():
            order.append(number)
            await asyncio.Event().wait()

    async def crowd():
        tasks = [asyncio.create_task(stall(number)) for number in range(9)]
        for _ in range(50):
            await asyncio.sleep(0)
        assert order == started
        tasks[0].cancel()
        for _ in range(50):
            await asyncio.sleep(0)
        assert order == [*started, len(started)]

    asyncio.run(crowd())


@pytest.mark.parametrize("address", ["169.254.169.254", "::ffff:169.254.169.254", "fd00:ec2::254"])
def test_a_metadata_address_is_refused_before_any_socket_exists(address):
    with pytest.raises(Failure, match="never dialled"):
        refuse_metadata_service(address)
