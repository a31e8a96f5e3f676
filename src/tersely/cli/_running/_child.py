"""A command whose output we read."""

import os
import select
import stat
import subprocess
import time
from collections.abc import Iterator, Sequence

from tersely.cli._running._process import IS_POSIX, Process

_TICK_MS = 100
_LAST_WORDS_SECONDS = 0.5  # for what the command's own children print as it ends
# Reads on for a daemon, which would otherwise die of its next write. It lasts as long as the daemon does.
_RELAY = "trap '' HUP INT QUIT; cat; exec cat >/dev/null"


class Child(Process):
    def __init__(self, command: Sequence[str]) -> None:
        super().__init__(command, subprocess.PIPE, None if _errors_go_elsewhere() else subprocess.STDOUT)
        assert self._process.stdout
        self._pipe = self._process.stdout

    def read(self) -> Iterator[bytes]:
        """Yield the output as it comes, and nothing at each tick of silence, until the command ends."""
        if not IS_POSIX:
            yield from iter(lambda: self._pipe.read(2**16), b"")
            return
        watched = select.poll()
        watched.register(self._pipe, select.POLLIN)
        watched.register(1, 0)  # reports only that our reader has gone
        deadline = None
        while deadline is None or time.monotonic() < deadline:
            ready = dict(watched.poll(_TICK_MS))
            if ready.get(1, 0) & select.POLLERR:
                raise BrokenPipeError
            if 1 in ready:
                watched.unregister(1)
            chunk = self._pipe.read(2**20) if self._pipe.fileno() in ready else None
            if chunk == b"":
                self._pipe.close()
                return
            yield chunk or b""
            if deadline is None and self._process.poll() is not None:
                deadline = time.monotonic() + _LAST_WORDS_SECONDS

    def hang_up(self) -> None:
        """Nobody reads us. The command finds that out at its next write, as it would have."""
        self._pipe.close()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

    def finish(self) -> int:
        """Wait for the command, provide for what it left running, and return its status."""
        status = self.wait()
        if IS_POSIX and not self._pipe.closed:
            # A pipe of the caller's is let go, or the caller would wait for the daemon.
            to = None if _is_file(1) or os.isatty(1) else subprocess.DEVNULL
            relay = f"exec 3<&0; ({_RELAY}) <&3 &"
            subprocess.run(relay, shell=True, stdin=self._pipe, stdout=to, stderr=subprocess.DEVNULL, cwd="/")
        self.die_if_interrupted()
        return status


def output_is_saved_apart() -> bool:
    """As after `> out.patch`."""
    return _errors_go_elsewhere() and _is_file(1)


def _errors_go_elsewhere() -> bool:
    """As after `> out.patch` or `2> /dev/null`, where the user means to keep the two streams apart."""
    try:
        is_dropped = any(os.path.samestat(os.fstat(n), os.stat(os.devnull)) for n in (1, 2) if IS_POSIX)
        return (is_dropped or _is_file(1) or _is_file(2)) and not os.path.sameopenfile(1, 2)
    except OSError:  # one of them is closed
        return True


def _is_file(descriptor: int) -> bool:
    return stat.S_ISREG(os.fstat(descriptor).st_mode)
