"""Python's warnings stay off the terminal."""

import base64
import json
import os
from datetime import UTC, datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support import csrs
from tests.support.program import bootmedic

LONG_NAME = f"worker-{'a' * 50}.example.com"


def gathered(folder, node):
    name = x509.NameAttribute(x509.NameOID.COMMON_NAME, f"system:node:{node}", _validate=False)
    builder = x509.CertificateSigningRequestBuilder().subject_name(x509.Name([name]))
    request = builder.sign(ec.generate_private_key(ec.SECP256R1()), hashes.SHA256())
    csr = csrs.csr("csr-a", "any", datetime(2026, 1, 2, tzinfo=UTC))
    pem = request.public_bytes(serialization.Encoding.PEM)
    csr["spec"]["request"] = base64.b64encode(pem).decode()
    (folder / "resources").mkdir()
    (folder / "resources/csr.json").write_text(json.dumps({"kind": "List", "items": [csr]}))
    return folder


@pytest.mark.filterwarnings("ignore:Attribute's length")
@pytest.mark.parametrize("node", ["worker-0", LONG_NAME])
def test_a_request_with_a_name_of_any_length_is_read_silently(tmp_path, node):
    done = bootmedic("diagnose", gathered(tmp_path, node), "--offline", "--json")
    assert (node in done.out, done.err) == (True, "")


@pytest.mark.filterwarnings("ignore:Attribute's length")
def test_a_developer_can_ask_for_warnings(tmp_path):
    asking = os.environ | {"PYTHONWARNINGS": "default"}
    done = bootmedic("diagnose", gathered(tmp_path, LONG_NAME), "--offline", env=asking)
    assert "UserWarning" in done.err
