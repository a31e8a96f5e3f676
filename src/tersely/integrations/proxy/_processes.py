"""Worker processes, for the bodies that are too large to parse beside the streams."""

import multiprocessing
import signal
from contextlib import suppress
from multiprocessing.connection import Connection

from tersely.conversation import stores_in
from tersely.integrations.proxy._rewrite import Rewriter, Rewritten, unchanged
from tersely.integrations.proxy._routes import Route
from tersely.store import Records, replace_waiting_records, waiting_records


class Processes:
    """Starts a process for each thread that finds none idle."""

    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter
        self._idle: list[_Process] = []

    def close(self) -> None:
        for process in multiprocessing.active_children():
            process.kill()

    def rewrite(self, route: Route, body: bytes) -> Rewritten:
        # What was sent while the store was down is known only here, so it goes along and comes back.
        store = next(iter(stores_in(self._rewriter.stage)), None)
        waiting = waiting_records(store) if store else {}
        try:
            process = self._take_process()
            result, still_waiting = process.rewrite(route, body, waiting)
        except (EOFError, OSError):
            return unchanged("compression-failed", "A worker process ended, or could not be started.")
        if store:
            replace_waiting_records(store, waiting, still_waiting)
        self._idle.append(process)
        return result

    def _take_process(self) -> "_Process":
        # The one used last, whose cache is the likeliest to know this conversation.
        with suppress(IndexError):
            while True:
                if (process := self._idle.pop()).is_alive():
                    return process
        return _Process(self._rewriter)


class _Process:
    """A process with its own compressor. It ends when the proxy does, even if that is killed."""

    def __init__(self, rewriter: Rewriter) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would inherit the clients' sockets
        self._pipe, theirs = context.Pipe()
        with theirs:
            process = context.Process(target=_work, args=(theirs, rewriter), daemon=True)
            process.start()
        self.is_alive = process.is_alive

    def rewrite(self, route: Route, body: bytes, waiting: Records) -> tuple[Rewritten, Records]:
        self._pipe.send((route, body, waiting))
        result: tuple[Rewritten, Records] = self._pipe.recv()
        return result


def _work(pipe: Connection, rewriter: Rewriter) -> None:
    # A terminal or a service manager signals the whole group, and the proxy may still have work to finish.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    with suppress(EOFError, OSError):
        while True:
            route, body, waiting = pipe.recv()
            if store := next(iter(stores_in(rewriter.stage)), None):
                replace_waiting_records(store, waiting_records(store), waiting)
            pipe.send((rewriter.rewrite(route, body), waiting_records(store) if store else {}))
