"""What holds for every test: no setting of the user's has a say, and nothing reports home."""

import os

import pytest
from hypothesis import HealthCheck, settings
from support.providers import NO_TELEMETRY, FakeProvider

# On import, since some frameworks read theirs as they are imported.
for name in list(os.environ):
    is_ours = name.startswith("TERSELY_") and name != "TERSELY_TEST_SERVER"
    is_an_sdks = name.startswith(("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "THETOKENCOMPANY_", "TTC_"))
    if is_ours or is_an_sdks or name.lower() in ("http_proxy", "https_proxy", "all_proxy"):
        del os.environ[name]
os.environ.update(NO_TELEMETRY)

settings.register_profile(
    "steady", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("steady")


@pytest.fixture
def server():
    with FakeProvider() as server:
        yield server
    assert server.refusals == []
