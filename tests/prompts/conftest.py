import pytest
from support.prompts import recording_server


@pytest.fixture
def server():
    with recording_server() as state:
        yield state
