"""Simulates a practice host's clock, disks, NetworkManager and settings, as a bundle takes them."""

from datetime import UTC, datetime

from bootmedic.core.practice.world import Machine

_TIME_SERVER = "192.0.2.2"


def state_files(machine: Machine) -> dict[str, str]:
    """Return each file's text by its path, as resources/gather.sh gives it."""
    now = datetime.now(UTC)
    return {
        "network/nmcli-general.txt": "STATE      CONNECTIVITY\nconnected  full\n",
        "network/nmcli-devices.txt": (
            "GENERAL.DEVICE:  ens5\n"
            "GENERAL.MTU:     9001\n"
            "GENERAL.STATE:   100 (connected)\n"
            f"IP4.ADDRESS[1]:  {machine.private}/24\n"
            "IP4.GATEWAY:     192.0.2.1\n"
            "IP4.DNS[1]:      192.0.2.2\n"
        ),
        "network/nmcli-connections.txt": (
            "NAME                TYPE      DEVICE\nWired connection 1  ethernet  ens5\n"
        ),
        "system/date.txt": f"{now:%a %b %d %H:%M:%S} UTC {now.year}\n",
        "system/chrony-tracking.txt": (
            f"Reference ID    : C0000202 ({_TIME_SERVER})\n"
            "Stratum         : 4\n"
            "System time     : 0.000004120 seconds fast of NTP time\n"
            "Leap status     : Normal\n"
        ),
        "system/chrony-sources.txt": (
            "MS Name/IP address  Stratum Poll Reach LastRx Last sample\n"
            f"^* {_TIME_SERVER}              3    4   377      9  +4us[ +6us] +/- 480us\n"
        ),
        "system/disk-space.txt": (
            "Filesystem     Type  Size  Used Avail Use% Mounted on\n"
            "/dev/nvme0n1p4 xfs   120G   14G  106G  12% /var\n"
        ),
        "system/disk-inodes.txt": (
            "Filesystem       Inodes  IUsed    IFree IUse% Mounted on\n"
            "/dev/nvme0n1p4 62651840 131072 62520768    1% /var\n"
        ),
        "system/disks.txt": "NAME     SIZE TYPE\nnvme0n1  120G disk\n",
        "system/chrony-conf.txt": f"# /etc/chrony.conf\nserver {_TIME_SERVER} iburst\n",
        "system/registries-conf.txt": (
            "# /etc/containers/registries.conf\n"
            'unqualified-search-registries = ["registry.example.com"]\n'
        ),
        "system/proxy.txt": "",
    }
