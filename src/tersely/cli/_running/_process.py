"""A command as a child process, with the descriptors and signals that it would have without us."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence

IS_POSIX = os.name == "posix"
_PASSED_ON = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM")
_SIGNALLED = 128  # shells add this to the number of the signal
# Dies of any signal to our process group, and kills the command if we vanish without a word.
_WITNESS = 'ulimit -c 0; read _ || kill -9 "$0"'


class Process:
    def __init__(self, command: Sequence[str], stdout: int | None = None, stderr: int | None = None) -> None:
        self._witness: subprocess.Popen[bytes] | None = None
        self._received: list[int] = []
        self._unsent: list[int] = []
        self._is_busy = True  # signals wait until the witness is in place
        for name in _PASSED_ON:
            # A signal that is ignored, as under nohup, stays ignored for the command.
            if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._on_signal)
        self._process = subprocess.Popen(
            command, bufsize=0, stdout=stdout, stderr=stderr, close_fds=False, env=_environment()
        )
        self.pid = self._process.pid
        self._pass_on()

    def wait(self) -> int:
        """Return the status as a shell gives it."""
        while IS_POSIX and self._process.returncode is None:
            try:
                _, report = os.waitpid(self.pid, os.WUNTRACED)
            except ChildProcessError:  # a signal's handler has seen it end
                break
            if os.WIFSTOPPED(report):
                # On Ctrl-Z a full-screen program stops only itself, while the shell waits for us.
                if os.isatty(0):
                    os.kill(os.getpid(), signal.SIGSTOP)
                    self._process.send_signal(signal.SIGCONT)
            else:
                self._process.returncode = os.waitstatus_to_exitcode(report)
        status = self._process.wait()
        self._is_busy = True
        self._dismiss_witness()
        return status if status >= 0 else _SIGNALLED - status

    def die_if_interrupted(self) -> None:
        """After Ctrl-C, a shell leaves its loop only if the program has died of the signal."""
        if self._process.returncode == -signal.SIGINT and signal.SIGINT in self._received:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.raise_signal(signal.SIGINT)

    def _on_signal(self, number: int, _: object) -> None:
        self._received.append(number)
        if hasattr(self, "_process") and self._process.returncode is not None:
            signal.signal(number, signal.SIG_DFL)  # we finish printing, unless it comes again
        elif IS_POSIX or number != signal.SIGINT:  # a Windows console tells every process
            self._unsent.append(number)
            if not self._is_busy:
                self._pass_on()

    def _pass_on(self) -> None:
        """Send the command each signal that came to us alone. One to the group, as Ctrl-C is, it has had."""
        self._is_busy = True
        while True:
            to_group = self._dismiss_witness()
            numbers, self._unsent = self._unsent, []
            for number in numbers:
                if number != to_group or self._has_left_group():
                    self._process.send_signal(number)
            if IS_POSIX:
                self._witness = subprocess.Popen(
                    ["/bin/sh", "-c", _WITNESS, str(self.pid)],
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
            return os.getpgid(self.pid) != os.getpgrp()
        except ProcessLookupError:
            return False


def become(command: Sequence[str]) -> None:
    """Run the command in our place."""
    if not IS_POSIX:
        sys.exit(subprocess.call(command))
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these
        signal.signal(number, signal.SIG_DFL)
    os.execvpe(command[0], list(command), _environment() or os.environb)


def _environment() -> dict[bytes, bytes] | None:
    """Ours as it was given. In the C locale, Python sets LC_CTYPE as it starts."""
    if "LC_CTYPE" not in os.environ or not os.path.exists("/proc/self/environ"):
        return None
    with open("/proc/self/environ", "rb") as file:
        given = [entry.partition(b"=") for entry in file.read().split(b"\0")]
    variables = {name: value for name, value in os.environb.items() if name != b"LC_CTYPE"}
    return variables | {name: value for name, _, value in given if name == b"LC_CTYPE"}
