"""Output that goes on as it came."""

import os
import select
import sys


def write(data: bytes | bytearray, descriptor: int = 1) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:  # the caller's pipe does not block
            select.select([], [descriptor], [])


def warn_left_alone(cause: str) -> None:
    sys.stderr.write(f"warning: The output was left as it is. {cause}\n")


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
