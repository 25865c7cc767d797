"""Says where the programs from conda-forge are, and how to get those that are missing."""

import pytest

from tests.support.environment import ROOT

KUBERNETES = ROOT / ".servers/kubernetes/bin"
OPENSSH = ROOT / ".servers/openssh/bin"
_NAMES = {KUBERNETES: "kube-apiserver and etcd", OPENSSH: "a current OpenSSH"}


def skip_without(folder):
    if not folder.with_name("ready").exists():
        pytest.skip(
            f"needs {_NAMES[folder]} from conda-forge: on Linux, put micromamba, mamba or conda "
            "on PATH and run `python3 installer/dev.py test`"
        )
