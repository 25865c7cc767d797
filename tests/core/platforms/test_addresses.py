import pytest

from bootmedic.core.platforms.api.addresses import address_of


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://Cloud.example.com:443/v3/", "cloud.example.com"),
        ("https://me:secret@cloud.example.com", "cloud.example.com"),
        ("http://cloud.example.com:5000/v2.0", "cloud.example.com:5000"),
        ("https://[2001:db8::80]/lab/identity/v3", "[2001:db8::80]/lab/identity"),
    ],
)
def test_only_what_tells_services_apart_is_kept(url, address):
    assert address_of(url) == address
