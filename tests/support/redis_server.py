"""A real redis-server on a loopback port, which lives as long as a `with` block."""

import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class RedisServer:
    """Skips the test where Redis is not installed. `options` go to the server's command line."""

    def __init__(self, *options):
        program = shutil.which("redis-server") or shutil.which("valkey-server")
        if not program:
            pytest.skip("redis-server is not installed, so RedisStore is not tested")
        self._folder = tempfile.TemporaryDirectory()
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.socket_path = Path(self._folder.name, "redis.sock")
        self._command = [program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._command += ["--dir", self._folder.name, "--unixsocket", str(self.socket_path), *options]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()
        self._folder.cleanup()

    def start(self):
        log = Path(self._folder.name, "log")
        with log.open("w") as output:
            self.process = subprocess.Popen(self._command, stdout=output, stderr=output)
        deadline = time.monotonic() + 20
        while "ready to accept connections" not in log.read_text().lower():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                pytest.fail(f"redis-server did not start:\n{log.read_text()}")
            time.sleep(0.01)

    def kill(self):
        self.process.kill()
        self.process.wait()
