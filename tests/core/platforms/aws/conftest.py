import pytest
from botocore.loaders import Loader

from tests.lab.aws import moto_account

_LOADER = Loader()


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    """Parsing EC2's model for each session would be most of these tests' time."""
    monkeypatch.setattr("botocore.session.create_loader", lambda path: _LOADER)
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0.0)


@pytest.fixture
def account(monkeypatch):
    with moto_account(monkeypatch) as made:
        yield made


@pytest.fixture
def keyless(account, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    return account
