"""What holds for every test: no setting of the user's has a say, and nothing reports home."""

import atexit
import os
import shutil
import signal
import tempfile

import pytest
from hypothesis import HealthCheck, settings
from support.providers import NO_TELEMETRY, FakeProvider

SDKS = (
    "ANTHROPIC_",
    "AWS_",
    "GEMINI_",
    "GOOGLE_",
    "LITELLM_",
    "OLLAMA_",
    "OPENAI_",
    "THETOKENCOMPANY_",
    "TTC_",
)

# On import, since some frameworks read theirs as they are imported.
for name in list(os.environ):
    is_ours = name.startswith("TERSELY_") and not name.startswith("TERSELY_TEST_")
    if is_ours or name.startswith(SDKS) or name.lower() in ("http_proxy", "https_proxy", "all_proxy"):
        del os.environ[name]
os.environ.update(NO_TELEMETRY)

home = tempfile.mkdtemp(prefix="tersely-tests-")
atexit.register(shutil.rmtree, home, ignore_errors=True)
for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
    os.environ[name] = os.path.join(home, name.lower())

# A run in the background starts with these ignored, and every program under test would inherit that.
for name in ("SIGINT", "SIGQUIT", "SIGHUP"):
    if (number := getattr(signal, name, None)) and signal.getsignal(number) is signal.SIG_IGN:
        signal.signal(number, lambda *_: None)

settings.register_profile(
    "steady", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("steady")


@pytest.fixture
def server():
    with FakeProvider() as server:
        yield server
    assert server.refusals == []
