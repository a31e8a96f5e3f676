import pytest
from support.prompts import recording_server


@pytest.fixture
def server():
    with recording_server() as state:
        yield state


@pytest.fixture(autouse=True)
def no_key_from_the_environment(monkeypatch):
    monkeypatch.delenv("THETOKENCOMPANY_API_KEY", raising=False)
    monkeypatch.delenv("TTC_API_KEY", raising=False)
