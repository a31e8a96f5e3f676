"""The extension that gives Gemini CLI the expand tool while a launch lasts.

Gemini CLI takes an MCP server from no option or variable, and from no extra settings file but root's. An
extension is a folder of our own, so no file of the user's changes. Its command comes from a variable that
only a launch sets, so other sessions start no server, and a folder that a crash leaves behind does nothing.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tersely.integrations.launch._agent import Unsupported
from tersely.integrations.launch._setup import SERVER_NAME, VARIABLE, helper

NAME = "tersely-launch"
_PYTHON = "TERSELY_LAUNCH_PYTHON"
_USER = "used-by-"


class Extension(NamedTuple):
    policy: Path
    environment: dict[str, str]


@contextmanager
def installed(extensions: Path) -> Iterator[Extension]:
    """Launches share the folder, and the last to end removes it."""
    from tersely.conversation import EXPAND_TOOL_NAME

    python, *arguments = helper("serve")
    server = {"command": f"${{{_PYTHON}:-}}", "args": arguments, "env": {VARIABLE: f"${{{VARIABLE}}}"}}
    manifest = {"name": NAME, "version": "1", "mcpServers": {SERVER_NAME: server}}
    rule = f'mcpName = "{SERVER_NAME}"\ntoolName = "{EXPAND_TOOL_NAME}"\ndecision = "allow"\npriority = 1\n'
    folder = extensions / NAME
    mark = folder / f"{_USER}{os.getpid()}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        mark.touch()
        _write(folder / "gemini-extension.json", json.dumps(manifest))
        _write(folder / "allow.toml", f"[[rule]]\n{rule}")
    except OSError as error:
        raise Unsupported(f"The expand tool cannot be put in {folder}: {error.strerror}.") from None
    try:
        yield Extension(folder / "allow.toml", {_PYTHON: python})
    finally:
        with suppress(OSError):
            mark.unlink()
            if not any(map(_is_running, folder.glob(f"{_USER}*"))):
                shutil.rmtree(folder)
                extensions.rmdir()  # if it is empty


def _write(path: Path, text: str) -> None:
    """In one step, since another session may be reading it."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(text)
    os.replace(file.name, path)


def _is_running(mark: Path) -> bool:
    try:
        if os.name == "posix":  # elsewhere, this would end the process
            os.kill(int(mark.name.removeprefix(_USER)), 0)
    except (OSError, ValueError):
        return False
    return True
