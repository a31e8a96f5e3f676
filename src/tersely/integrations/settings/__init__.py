"""What the commands take from `tersely.toml` and the environment. Light enough for `run`."""

from tersely.integrations.settings._settings import (
    OFF_VARIABLE,
    Settings,
    is_off,
    load,
    means_yes,
    ranker_named,
)

__all__ = ["OFF_VARIABLE", "Settings", "is_off", "load", "means_yes", "ranker_named"]
