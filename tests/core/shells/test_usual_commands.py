from bootmedic.core.model.host import Role
from bootmedic.core.shells.usual_commands import usual_commands


def test_following_the_bootstrap_covers_the_first_unit_of_every_release():
    words = usual_commands(Role.BOOTSTRAP, None)["Follow the bootstrap process"].split()
    assert {"node-image-pull.service", "release-image.service", "bootkube.service"} <= set(words)
