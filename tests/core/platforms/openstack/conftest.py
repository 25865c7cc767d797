from contextlib import closing

import pytest

from tests.lab.openstack.asking import write_clouds
from tests.lab.openstack.scripted import Scripted


@pytest.fixture
def config(home):
    """The user's own folder for clouds.yaml."""
    return home / ".config" / "openstack"


@pytest.fixture
def cloud(config):
    with closing(Scripted()) as made:
        write_clouds(config, dev={"auth": made.auth})
        yield made
