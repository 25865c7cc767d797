import pytest

from bootmedic.core.net.dialer import refuse_metadata_service
from bootmedic.core.net.stream import Failure
from bootmedic.core.ssh.pacing import Penalties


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


@pytest.mark.parametrize("address", ["169.254.169.254", "::ffff:169.254.169.254", "fd00:ec2::254"])
def test_a_metadata_address_is_refused_before_any_socket_exists(address):
    with pytest.raises(Failure, match="never dialled"):
        refuse_metadata_service(address)
