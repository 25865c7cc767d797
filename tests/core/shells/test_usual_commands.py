from bootmedic.core.model.host import Role
from bootmedic.core.shells.usual_commands import usual_commands


def test_following_the_bootstrap_covers_the_first_unit_of_every_release():
    words = usual_commands(Role.BOOTSTRAP, None)["Follow the bootstrap process"].split()
    assert {"node-image-pull.service", "release-image.service", "bootkube.service"} <= set(words)


def test_the_port_that_healthy_nodes_reject_is_tried_only_from_the_bootstrap_host():
    commands = {role: usual_commands(role, "demo.example.com").values() for role in Role}
    assert [role for role in Role if ":22623" in "".join(commands[role])] == [Role.BOOTSTRAP]
