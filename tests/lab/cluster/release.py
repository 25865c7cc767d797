"""An empty image that stands for the release."""

import gzip
import hashlib
import json

from tests.lab.cluster.plan import REGISTRY, REPOSITORY

_OCI = "application/vnd.oci.image"


def _digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def _described(kind, data):
    return {"mediaType": f"{_OCI}.{kind}", "digest": _digest(data), "size": len(data)}


_EMPTY_TAR = bytes(1024)
_LAYER = gzip.compress(_EMPTY_TAR, mtime=0)
_CONFIG = json.dumps({"rootfs": {"type": "layers", "diff_ids": [_digest(_EMPTY_TAR)]}}).encode()
_MANIFEST = json.dumps(
    {
        "schemaVersion": 2,
        "mediaType": f"{_OCI}.manifest.v1+json",
        "config": _described("config.v1+json", _CONFIG),
        "layers": [_described("layer.v1.tar+gzip", _LAYER)],
    }
).encode()

IMAGE = f"{REGISTRY}/{REPOSITORY}@{_digest(_MANIFEST)}"


def stored_in(folder):
    """Returns the files of a registry that has had the image pushed to it."""
    files, root = {}, f"{folder}/docker/registry/v2"
    for kind, data in (
        ("_layers", _LAYER),
        ("_layers", _CONFIG),
        ("_manifests/revisions", _MANIFEST),
    ):
        name = _digest(data).removeprefix("sha256:")
        files[f"{root}/blobs/sha256/{name[:2]}/{name}/data"] = data
        files[f"{root}/repositories/{REPOSITORY}/{kind}/sha256/{name}/link"] = _digest(data)
    return files
