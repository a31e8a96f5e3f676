"""Whether a shell has piped our output to another program, as in `tersely run -- find . | wc -l`.

An agent reads through a pipe too, so the question is who made the pipe, and who has its other end.
"""

import os
import stat
import subprocess
import time

_PROCESSES = "/proc"
_SHELLS = {"ash", "bash", "busybox", "csh", "dash", "fish", "ksh", "mksh", "nu", "sh", "tcsh", "yash", "zsh"}
_LONGEST_WAIT_SECONDS = 5


def feeds_a_program() -> bool:
    try:
        output = os.fstat(1)
        if os.path.isdir(f"{_PROCESSES}/self/fd"):
            # ksh makes its pipes of sockets.
            return (stat.S_ISFIFO(output.st_mode) or stat.S_ISSOCK(output.st_mode)) and _by_descriptors(
                output
            )
        return os.name == "posix" and stat.S_ISFIFO(output.st_mode) and _by_process_list()
    except OSError:  # an ancestor that we may not look at, such as sshd, is not the user's shell
        return False


def _by_descriptors(output: os.stat_result) -> bool:
    if os.path.isabs(os.readlink(f"{_PROCESSES}/self/fd/1")):
        return True  # a named pipe, which any program may read
    # The pipe was made by the nearest ancestor that does not write to it as we do.
    maker = os.getppid()
    while maker and _is_open_as(maker, "1", output):
        maker = int(_status(maker)[1])
    if not maker or not _is_shell(os.readlink(f"{_PROCESSES}/{maker}/exe")):
        return False
    # For `$(…)` the shell sleeps on the pipe's other end. In a pipeline it soon hands that end on.
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while time.monotonic() < deadline:
        is_asleep = _status(maker)[0] == b"S"
        descriptors = set(os.listdir(f"{_PROCESSES}/{maker}/fd")) - {"0"}  # `| while read` may run in it
        if not any(_is_open_as(maker, name, output) and _is_read(maker, name) for name in descriptors):
            return True
        if is_asleep:
            return False
        time.sleep(0.001)
    return False


def _is_open_as(pid: int, descriptor: str, file: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.stat(f"{_PROCESSES}/{pid}/fd/{descriptor}"), file)
    except FileNotFoundError:
        return False


def _is_read(pid: int, descriptor: str) -> bool:
    try:
        return bool(os.lstat(f"{_PROCESSES}/{pid}/fd/{descriptor}").st_mode & stat.S_IRUSR)
    except FileNotFoundError:
        return False


def _status(pid: int) -> list[bytes]:
    """Its state, its parent, and so on."""
    with open(f"{_PROCESSES}/{pid}/stat", "rb") as file:
        return file.read().rpartition(b")")[2].split()


def _by_process_list() -> bool:
    """Without /proc, as on macOS: our parent is a shell, and has started another command of our job since."""
    columns = [f"-o{name}=" for name in ("pid", "ppid", "pgid", "comm")]
    listed = subprocess.run(["/bin/ps", "-A", *columns], capture_output=True, text=True, errors="replace")
    rows = [row for line in listed.stdout.splitlines() if len(row := line.split(None, 3)) == 4]
    parent, group = str(os.getppid()), str(os.getpgrp())
    return any(row[0] == parent and _is_shell(row[3]) for row in rows) and any(
        row[1:3] == [parent, group] and int(row[0]) > os.getpid() for row in rows
    )


def _is_shell(program: str) -> bool:
    """A login shell's name starts with a dash, and a file's name may end in a version."""
    return os.path.basename(program.removesuffix(" (deleted)")).strip("-.0123456789") in _SHELLS
