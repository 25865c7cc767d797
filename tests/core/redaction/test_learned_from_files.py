"""A password in the directory's files shows nowhere, and masking it never changes the diagnosis."""

import random

import pytest

from bootmedic.core.model.codec import encode
from bootmedic.core.redaction.redactor import Redactor
from bootmedic.core.redaction.stream import StreamRedactor
from bootmedic.core.signatures.rulebook import load_rulebook
from tests.support import install_dirs as d
from tests.support import log_bundles as b
from tests.support.cases import diagnosed
from tests.support.log_cases import findings_in

CORE = "Zq8xW3vK9p"
CONFIG = "metadata:\n  name: demo\nbaseDomain: example.com\n"
VSPHERE = CONFIG + "platform:\n  vsphere:\n    password: {}\n"
PROXY = CONFIG + "proxy:\n  httpProxy: {}@proxy.example.com:3128\n"


@pytest.mark.parametrize(
    ("name", "content", "quoted"),
    [
        ("install-config.yaml", PROXY.format(f"http://bob@corp.example.com:{CORE}"), CORE),
        ("install-config.yaml", PROXY.format(f"bob:{CORE}"), CORE),
        ("install-config.yaml", PROXY.format(f"http://bob:{CORE}#1"), CORE),
        ("install-config.yaml", PROXY.format(f"http://bob:12/{CORE}"), CORE),
        ("install-config.yaml", VSPHERE.format(f"*{CORE}"), CORE),
        ("install-config.yaml", VSPHERE.format(f"!{CORE}"), CORE),
        ("install-config.yaml", VSPHERE.format(f"&{CORE} a"), CORE),
        ("install-config.yaml", VSPHERE.format(f"{CORE}xyz"), f"{CORE[:7]}..."),
        ("install-config.yaml", VSPHERE.format(CORE) + "\tbroken: [", CORE),
        ("clouds.yaml", f"clouds:\n  a:\n    auth:\n      password: {CORE}\n", CORE),
        ("manifests/bmc.yaml", f"kind: Secret\nstringData:\n  password: {CORE}\n", CORE),
    ],
)
def test_no_part_of_it_is_in_the_diagnosis(tmp_path, name, content, quoted):
    log = d.log([*d.CONFIGURED, f"fatal failed to fetch Metadata: cannot use `{quoted}` here"])

    seen = diagnosed(tmp_path, {"install-config.yaml": CONFIG, name: content, d.LOG: log})

    shown = str(encode(seen.diagnosis))
    assert "cannot use `[redacted]` here" in shown and CORE[:7] not in shown


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("name", ["demo", "must-gather", "log-bundle-20240101120000"])
def test_an_install_that_lies_packed_among_logs_gives_its_secrets(tmp_path, name, nested):
    entries = [*d.CONFIGURED, f"fatal failed to fetch Metadata: cannot use `{CORE}` here"]
    install = b.under("demo/", d.base("vsphere", {"password": CORE}, entries))
    files = {f"{name}.tar.gz": b.packed("tar:gz", install)}

    seen = diagnosed(tmp_path, {"sent.tar": b.packed("tar", files)} if nested else files)

    shown = str(encode(seen.diagnosis))
    assert "cannot use `[redacted]` here" in shown and CORE not in shown


def test_redaction_never_changes_the_diagnosis():
    """Even where the passwords are words of the errors themselves."""
    dice = random.Random(1)
    rules = [rule for rule in load_rulebook().rules.values() if rule.kind.reported]
    passwords = ["redhat", "openshift", "password", "timeout", "admin", "registry", "denied"]
    for rule in dice.sample(rules, 12):
        words = [word for word in rule.title.split() if word.isalpha()]
        passwords.append(dice.choice(words))
    stream = StreamRedactor(Redactor(passwords))

    for rule in rules:
        lines = [*rule.context, *[dice.choice(rule.matches)] * rule.min_count]
        cleaned = b"".join(stream.clean(["\n".join(lines).encode()], lambda _: None)).decode()
        if cleaned.splitlines() != lines:
            assert judged(cleaned.splitlines()) == judged(lines), lines


def judged(lines):
    return [(finding.id, finding.severity) for finding in findings_in(lines)]
