"""The command as a child process, with the descriptors and signals that it would have without us."""

import os
import select
import signal
import stat
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence

_IS_POSIX = os.name == "posix"
_PASSED_ON = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM")
_SIGNALLED = 128  # shells add this to the number of the signal
_TICK_MS = 100
_LAST_WORDS_SECONDS = 0.5  # for what the command's own children print as it ends
# Dies of any signal to our process group, and kills the command if we vanish without a word.
_WITNESS = 'ulimit -c 0; read _ || kill -9 "$0"'
# Reads on for a daemon, which would otherwise die of its next write. It lasts as long as the daemon does.
_RELAY = "trap '' HUP INT QUIT; cat; exec cat >/dev/null"


class Child:
    def __init__(self, command: Sequence[str]) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._witness: subprocess.Popen[bytes] | None = None
        self._received: list[int] = []
        self._unsent: list[int] = []
        self._is_busy = True
        for name in _PASSED_ON:
            # A signal that is ignored, as under nohup, stays ignored for the command.
            if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._on_signal)
        self._process = process = subprocess.Popen(
            command,
            bufsize=0,
            stdout=subprocess.PIPE,
            stderr=None if _errors_go_elsewhere() else subprocess.STDOUT,
            close_fds=False,
            env=_environment(),
        )
        assert process.stdout
        self._pipe, self._poll, self._wait = process.stdout, process.poll, process.wait
        self._pass_on()

    def read(self) -> Iterator[bytes]:
        """Yield the output as it comes, and nothing at each tick of silence, until the command ends."""
        if not _IS_POSIX:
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
            if deadline is None and self._poll() is not None:
                deadline = time.monotonic() + _LAST_WORDS_SECONDS

    def hang_up(self) -> None:
        """Nobody reads us. The command finds that out at its next write, as it would have."""
        self._pipe.close()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

    def wait(self) -> int:
        status = self._wait()
        self._is_busy = True
        self._dismiss_witness()
        return status if status >= 0 else _SIGNALLED - status

    def finish(self) -> int:
        """Wait for the command, provide for what it left running, and return its status."""
        status = self.wait()
        if _IS_POSIX and not self._pipe.closed:
            # A pipe of the caller's is let go, or the caller would wait for the daemon.
            to = None if _is_file(1) or os.isatty(1) else subprocess.DEVNULL
            relay = f"exec 3<&0; ({_RELAY}) <&3 &"
            subprocess.run(relay, shell=True, stdin=self._pipe, stdout=to, stderr=subprocess.DEVNULL, cwd="/")
        if self._poll() == -signal.SIGINT and signal.SIGINT in self._received:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's loop stops only for such a death
            signal.raise_signal(signal.SIGINT)
        return status

    def _on_signal(self, number: int, _: object) -> None:
        self._received.append(number)
        if self._process and self._process.returncode is not None:
            signal.signal(number, signal.SIG_DFL)  # we finish printing, unless it comes again
        elif _IS_POSIX or number != signal.SIGINT:  # a Windows console tells every process
            self._unsent.append(number)
            if not self._is_busy:
                self._pass_on()

    def _pass_on(self) -> None:
        """Send the command each signal that came to us alone. One to the group, as Ctrl-C is, it has had."""
        assert self._process
        self._is_busy = True
        while True:
            to_group = self._dismiss_witness()
            numbers, self._unsent = self._unsent, []
            for number in numbers:
                if number != to_group or self._has_left_group():
                    self._process.send_signal(number)
            if _IS_POSIX:
                self._witness = subprocess.Popen(
                    ["/bin/sh", "-c", _WITNESS, str(self._process.pid)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )
            if not self._unsent:
                break
        self._is_busy = False

    def _dismiss_witness(self) -> int:
        """Return the signal that it died of, if any."""
        witness, self._witness = self._witness, None
        if witness is None:
            return 0
        witness.communicate(b"\n")
        return -witness.returncode

    def _has_left_group(self) -> bool:
        try:
            return bool(self._process and os.getpgid(self._process.pid) != os.getpgrp())
        except ProcessLookupError:
            return False


def become(command: Sequence[str]) -> None:
    """Run the command in our place."""
    if not _IS_POSIX:
        sys.exit(subprocess.call(command))
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these
        signal.signal(number, signal.SIG_DFL)
    os.execvpe(command[0], list(command), _environment() or os.environb)


def _errors_go_elsewhere() -> bool:
    """As after `> out.patch` or `2> /dev/null`, where the user means to keep the two streams apart."""
    try:
        is_dropped = any(os.path.samestat(os.fstat(n), os.stat(os.devnull)) for n in (1, 2) if _IS_POSIX)
        return (is_dropped or _is_file(1) or _is_file(2)) and not os.path.sameopenfile(1, 2)
    except OSError:  # one of them is closed
        return True


def _is_file(descriptor: int) -> bool:
    return stat.S_ISREG(os.fstat(descriptor).st_mode)


def _environment() -> dict[bytes, bytes] | None:
    """Ours as it was given. In the C locale, Python sets LC_CTYPE as it starts."""
    if "LC_CTYPE" not in os.environ or not os.path.exists("/proc/self/environ"):
        return None
    with open("/proc/self/environ", "rb") as file:
        given = [entry.partition(b"=") for entry in file.read().split(b"\0")]
    variables = {name: value for name, value in os.environb.items() if name != b"LC_CTYPE"}
    return variables | {name: value for name, _, value in given if name == b"LC_CTYPE"}
