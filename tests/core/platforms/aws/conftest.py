import pytest

from tests.lab.aws import moto_account, share_service_models


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    share_service_models(monkeypatch)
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
