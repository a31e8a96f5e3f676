"""Run inside a new network namespace: `_enter.py DESCRIPTOR PORT COMMAND...`.

It brings up loopback, hands a listening socket to the test outside, and becomes the command.
"""

import fcntl
import os
import signal
import socket
import struct
import sys

SET_INTERFACE_FLAGS = 0x8914
UP = 1

descriptor, port, *command = sys.argv[1:]
with socket.socket(fileno=int(descriptor)) as outside, socket.socket() as listener:
    fcntl.ioctl(listener, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    listener.bind(("127.0.0.1", int(port)))
    listener.listen(64)
    socket.send_fds(outside, [b"."], [listener.fileno()])
for number in (signal.SIGPIPE, signal.SIGINT, signal.SIGQUIT):
    signal.signal(number, signal.SIG_DFL)
os.execvp(command[0], command)
