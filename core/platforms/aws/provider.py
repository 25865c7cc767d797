"""The way in. It loads no SDK until an account is opened."""

import configparser
import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bootmedic.core.model.cluster import Cluster
from bootmedic.core.platforms.api.protocol import Access, Cloud, Provider, TypedField


class AwsProvider:
    typed_fields = (
        TypedField("access_key_id", "Access key ID"),
        TypedField("secret_access_key", "Secret access key", secret=True),
        TypedField("session_token", "Session token", secret=True, optional=True),
    )

    def profiles(self) -> list[str]:
        names = set(_sections("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"))
        for section in _sections("AWS_CONFIG_FILE", "~/.aws/config"):
            with suppress(ValueError):  # an unclosed quote
                match shlex.split(section):
                    case ["profile", name] | ["default" as name]:
                        names.add(name)
        return sorted(names, key=lambda name: (name != "default", name.lower()))

    def open(self, cluster: Cluster, access: Access) -> Cloud:
        from bootmedic.core.platforms.aws.cloud import AwsCloud

        return AwsCloud(cluster, access)


def _sections(variable: str, default: str) -> Iterator[str]:
    parser = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error, OSError, RuntimeError, ValueError):
        parser.read(Path(os.path.expandvars(os.environ.get(variable, default))).expanduser())
    yield from parser.sections()


PROVIDER: Provider = AwsProvider()
