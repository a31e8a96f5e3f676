"""A throw-away home and project, an environment built from nothing, and a network of only loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from support.coding_agents._model import PORT, URL, Model

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
PROGRAMS = _CACHE / "tersely/agents/node_modules/.bin"  # where .ci/install-agents puts them
_ISOLATED = ["unshare", "--map-root-user", "--net"]
_SECONDS = 240
_QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
}
# The names for which the scripted model answers, as the HTTPS proxy of a run. None is ever looked up.
_HOSTS = ["api.anthropic.com", "api.openai.com", "chatgpt.com", "*.googleapis.com", "gateway.example"]


def why_not(program):
    """Why this agent cannot be tested here, if it cannot."""
    if not (PROGRAMS / program).exists():
        return f"{program} is not installed for the tests. Run .ci/install-agents."
    if not shutil.which("unshare") or subprocess.run([*_ISOLATED, "true"], capture_output=True).returncode:
        return "The agents run only in a network namespace, and `unshare` cannot make one here."
    return None


@dataclass
class Run:
    status: int
    out: str
    err: str
    requests: list
    others: list


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.home, self.project = folder / "home", folder / "project"
        for name in ("home", "project/.git", "bin", "tmp"):
            (folder / name).mkdir(parents=True)
        (folder / "bin/node").symlink_to(shutil.which("node"))
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PATH": f"{PROGRAMS}:{folder / 'bin'}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            **_QUIET,
        }
        self.written = set()
        self._certificate = _certify(folder)

    def write(self, path, content):
        """Write text, or anything else as JSON. The path is in the project unless it starts with ~/."""
        file = self.home / path[2:] if path.startswith("~/") else self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))
        self.written.add(file)
        return file

    def go_behind_a_corporate_proxy(self):
        """The scripted model then answers for the providers' own addresses."""
        authority = str(self.folder / "authority.pem")
        self.env |= {"HTTPS_PROXY": URL, "NODE_EXTRA_CA_CERTS": authority, "CODEX_CA_CERTIFICATE": authority}

    @contextmanager
    def started(self, command, script, **streams):
        ours, theirs = socket.socketpair()
        enter = [sys.executable, "-I", Path(__file__).with_name("_enter.py"), str(theirs.fileno()), str(PORT)]
        with ours:
            with theirs:
                process = subprocess.Popen(
                    [*_ISOLATED, *enter, *command],
                    env=self.env,
                    cwd=self.project,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                    **streams,
                )
            [descriptor] = socket.recv_fds(ours, 1, 1)[1]
        with process, Model(socket.socket(fileno=descriptor), script, self._certificate) as model:
            try:
                yield process, model
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                model.shutdown()

    def run(self, command, script):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with self.started(command, script, text=True, **streams) as (process, model):
            out, err = process.communicate(timeout=_SECONDS)
        return Run(process.returncode, out, err, model.requests, model.others)


def _certify(folder):
    """Two certificates, since Codex refuses a server that is its own authority."""
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    names = ",".join(f"DNS:{host}" for host in _HOSTS)
    for arguments in (
        "-subj /CN=authority -keyout authority.key -out authority.pem -addext keyUsage=keyCertSign",
        "-subj /CN=model -keyout model.key -out model.pem -CA authority.pem -CAkey authority.key "
        f"-addext basicConstraints=CA:FALSE -addext subjectAltName={names}",
    ):
        subprocess.run(f"{make} {arguments}".split(), cwd=folder, check=True, capture_output=True)
    return folder / "model.pem", folder / "model.key"
