"""Recognises domain names, and tells well-known public ones from a customer's."""

from bootmedic.core.redaction.aliases.spelling import either

_PUBLIC = """amazon.com amazonaws.com amazonaws.com.cn akamaiedge.net aliyuncs.com ansible.com
apache.org aws.com azure.com azure.net centos.org cloudapp.net cloudfront.net cluster.local cncf.io
compute.internal containers.internal coreos.com cri-o.io docker.com docker.io ec2.internal etcd.io
fedoraproject.org freedesktop.org gcr.io ghcr.io github.com github.io gnu.org go.dev golang.org
google.com google.internal googleapis.com grpc.io gserviceaccount.com ibm.com ietf.org k8s.io
k8s.org kernel.org kubernetes.io kubevirt.io letsencrypt.org libssh.org libvirt.org metal3.io
microsoft.com microsoftonline.com nmstate.io ntp.org nutanix.com okd.io opencontainers.org
openshift.com openshift.io openshift.org openssh.com openssl.org openstack.org opentelemetry.io
operatorframework.io ovirt.org ovn.org pkg.dev podman.io prometheus.io quay.io rc.local redhat.com
redhat.io systemd.io terraform.io uber.org vmware.com w3.org windows.net x-k8s.io"""
# Endings that are also those of files (.sh, .py, .go, .so, .in) or of fields (.name) are left out.
_ENDINGS = """com net org edu gov mil io biz corp lan local internal intranet eu us uk de fr nl be
ch se dk fi es it cz ru ca br mx ar au nz jp cn kr sg hk tw za il ae sa tr ie"""
_SECOND_LEVELS = frozenset({"co", "com", "org", "net", "gov", "edu", "ac"})
_PUBLIC_DOMAINS = frozenset(_PUBLIC.split())

ENDING = either(_ENDINGS.split())
# Not in elb.us-east-1 or root.ca.crt.
_LAST_LABEL = rf"(?:com|(?![a-z]{{2}}\.[a-z]){ENDING}(?!-))"
DOMAIN = rf"(?:[a-z0-9][a-z0-9-]{{0,127}}+\.){{1,16}}{_LAST_LABEL}(?![a-z0-9(])"


def suffixes(name: str) -> list[str]:
    """List the name and each of its parent domains, longest first."""
    labels = name.split(".")
    return [".".join(labels[start:]) for start in range(len(labels))]


def is_public(name: str) -> bool:
    return not _PUBLIC_DOMAINS.isdisjoint(suffixes(name))


def own_labels(name: str) -> list[str]:
    """List the labels that the name's owner chose: not the ending, nor a provider's domain."""
    labels = (each.partition(".")[0] for each in suffixes(name)[:-1] if each not in _PUBLIC_DOMAINS)
    return [label for label in labels if label not in _SECOND_LEVELS]


def registered(name: str) -> str:
    """Return the registered part of a name, such as example.com or example.co.uk."""
    labels = name.split(".")
    national = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS
    return ".".join(labels[-3 if national else -2 :])
