"""Names that a log broke in two, and names under a cloud's own domain."""

import pytest

from bootmedic.core.redaction.aliases import Aliases, Identifiers, learned

SITE = Identifiers(
    cluster="zebra",
    domain="zebra.okapi.example.com",
    infra_id="zebra-x7k2p",
    users=("tom",),
    addresses=("192.0.2.57",),
    words=("Umbrella Works",),
)
STAMP = "2025-01-02T03:04:05.123456789Z "
BREAKS = [
    "\n",
    "\r\n    ",
    "\\n",
    STAMP,
    f"\n{STAMP}stderr F ",
    "\nJan 02 03:04:05 localhost crio[1]: ",
    '"\ntime="2025-01-02T03:04:05Z" level=debug msg="',
    "\n[   12.345678] ignition[812]: ",
]


@pytest.fixture(scope="module")
def aliases():
    return Aliases(SITE, seed=1)


@pytest.mark.parametrize("gap", BREAKS)
@pytest.mark.parametrize("name", ["zebra-x7k2p", "zebra.okapi.example.com", "tom", "192.0.2.57"])
def test_a_name_is_replaced_wherever_it_is_broken(aliases, name, gap):
    for cut in range(1, len(name)):
        text = f"on {name[:cut]}{gap}{name[cut:]} now\n"
        blocks = text.encode().splitlines(keepends=True)
        right = f"on {aliases.text(name)}{' ' * (gap == STAMP)}{gap} now\n"

        assert aliases.text(text) == right
        assert b"".join(aliases.clean(blocks)).decode() == right
        assert list(aliases.leaks(blocks)) and not list(aliases.leaks([right.encode()]))


@pytest.mark.parametrize(
    ("text", "real"),
    [
        (f"on zebra{STAMP}, now", "zebra"),
        (f"to 198.51.{STAMP}100.7:22", "198.51."),
        (f"to wombat.{STAMP}example.com", "wombat"),
        ("of Umbrella\nWorks", "Umbrella"),
    ],
)
def test_other_breaks(aliases, text, real):
    assert real not in aliases.text(text)


@pytest.mark.parametrize(
    "text", ["a maze\nbrand", "up to\nmake", "a potato\nm", f"tools/{STAMP}cache", "ze\n\nbra"]
)
def test_lines_that_only_nearly_make_a_name_stay(aliases, text):
    assert aliases.text(text) == text


@pytest.mark.parametrize(
    ("real", "domain"),
    [
        ("abcdefghij0klmnopqrs1tuvwx", "cx.internal.cloudapp.net"),
        ("wombat-prod", "eastus.cloudapp.azure.com"),
        ("wombatsa", "blob.core.windows.net"),
        ("wombat", "vault.azure.net"),
        ("wombat", "s3.us-east-1.amazonaws.com"),
    ],
)
def test_a_customers_label_under_a_clouds_domain_goes(real, domain):
    text = f"Get https://{real}.{domain}/x"

    cleaned = Aliases(learned(Identifiers(), [text.encode()]), seed=1).text(text)

    assert real not in cleaned and cleaned.endswith(f".{domain}/x")


@pytest.mark.parametrize(
    "name", ["management.azure.com", "rhcos.blob.core.windows.net", "privatelink.vault.azure.net"]
)
def test_a_clouds_own_names_stay(aliases, name):
    assert aliases.text(name) == name
