"""Where bodies are rewritten: never on the event loop, and large ones if possible not in its process."""

import asyncio
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from tersely.conversation import StableCompressor
from tersely.integrations.proxy._encodings import ENCODINGS
from tersely.integrations.proxy._processes import Processes
from tersely.integrations.proxy._rewrite import Rewriter, Rewritten, unchanged
from tersely.integrations.proxy._routes import Route
from tersely.store import RedisStore, SQLiteStore

# Parsers hold the interpreter's lock while they run. Above this size, streams would notice.
_LARGE_BYTES = 256 * 1024
_THREADS = 32  # more than cores, since a thread may be waiting for the store
_PROCESSES = 4


class Workers:
    def __init__(self, rewriter: Rewriter, max_body: int, *, may_start_processes: bool) -> None:
        self._rewriter, stage = rewriter, rewriter.stage
        self._max_body = max_body
        self._for_small = ThreadPoolExecutor(_THREADS)
        self._for_large = ThreadPoolExecutor(_PROCESSES)  # each thread waits for one process
        self._processes = None
        # Any other stage or store may keep state in memory, so a copy of it would send other bytes.
        if may_start_processes and type(stage) is StableCompressor:
            is_shared = stage.store is None or type(stage.store) in (SQLiteStore, RedisStore)
            self._processes = Processes(rewriter) if is_shared and _can_be_copied(stage) else None

    async def rewrite(self, route: Route, body: bytes, content_encoding: bytes) -> Rewritten:
        if content_encoding == b"identity":
            return await self._rewrite_plain(route, body)
        encoding = ENCODINGS.get(content_encoding)
        if not encoding or (plain := await asyncio.to_thread(encoding.undo, body, self._max_body)) is None:
            return unchanged(
                "unknown-encoding", "Its body is encoded, and not as valid gzip, deflate or zstd."
            )
        result = await self._rewrite_plain(route, plain)
        if result.body is None:
            return result
        return replace(result, body=await asyncio.to_thread(encoding.redo, result.body))

    def close(self) -> None:
        for threads in (self._for_small, self._for_large):
            threads.shutdown(wait=False, cancel_futures=True)
        if self._processes:
            self._processes.close()

    async def _rewrite_plain(self, route: Route, body: bytes) -> Rewritten:
        run = asyncio.get_running_loop().run_in_executor
        if self._processes and len(body) > _LARGE_BYTES:
            return await run(self._for_large, self._processes.rewrite, route, body)
        return await run(self._for_small, self._rewriter.rewrite, route, body)


def _can_be_copied(stage: object) -> bool:
    """Its ranker may be a lambda, or hold a connection."""
    try:
        pickle.dumps(stage)
    except Exception:
        return False
    return True
