"""The user's folders, by the XDG rules on every system. To import platformdirs would double `run`'s start."""

import os


def config_folder() -> str:
    return _folder("XDG_CONFIG_HOME", "~/.config")


def data_folder() -> str:
    return _folder("XDG_DATA_HOME", "~/.local/share")


def _folder(variable: str, default: str) -> str:
    base = os.environ.get(variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), "tersely")
