"""Asks the provider about the cluster that these servers hold."""

import yaml

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.cluster import Cluster, DirectoryKind
from bootmedic.core.platforms.api.protocol import Access, Hints
from bootmedic.core.platforms.openstack.provider import PROVIDER

INFRA = "demo-x7k2p"


def open_cloud(access=None, **described):
    cluster = Cluster(DirectoryKind.CLUSTER_API, **{"infra_id": INFRA, **described})
    return PROVIDER.open(cluster, access or Access())


def survey(access=None, hints=None, found=lambda _: None, cancel=None, **described):
    return open_cloud(access, **described).survey(hints or Hints(), found, cancel or CancelToken())


def write_clouds(folder, file="clouds.yaml", **entries):
    folder.mkdir(parents=True, exist_ok=True)
    section = "public-clouds" if "public" in file else "clouds"
    (folder / file).write_text(yaml.safe_dump({section: entries}))
