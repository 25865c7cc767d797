"""The certificate requests that kubelets make."""

import base64
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from bootmedic.core.practice.objects import new_object

BOOTSTRAPPER = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"


def csr(name, node_name, time, serving_at=None):
    """Build a kubelet's request for a client certificate or, with an address, a serving one."""
    user = f"system:node:{node_name}"
    builder = x509.CertificateSigningRequestBuilder(
        x509.Name.from_rfc4514_string(f"CN={user},O=system:nodes")
    )
    if serving_at:
        names = [x509.DNSName(node_name), x509.IPAddress(ipaddress.ip_address(serving_at))]
        builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=False)
    request = builder.sign(ec.generate_private_key(ec.SECP256R1()), hashes.SHA256())
    signer = "kubelet-serving" if serving_at else "kube-apiserver-client-kubelet"
    made = new_object("certificates.k8s.io/v1", "CertificateSigningRequest", name, time)
    made["spec"] = {
        "request": base64.b64encode(request.public_bytes(serialization.Encoding.PEM)).decode(),
        "signerName": f"kubernetes.io/{signer}",
        "usages": ["digital signature", "server auth" if serving_at else "client auth"],
        "username": user if serving_at else BOOTSTRAPPER,
    }
    return made
