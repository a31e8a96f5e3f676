"""Where bodies are rewritten: never on the event loop, and large ones not even in its process."""

import asyncio
import zlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from tersely.conversation import StableCompressor
from tersely.integrations.proxy._processes import Processes
from tersely.integrations.proxy._providers import too_large
from tersely.integrations.proxy._rewrite import Rewritten, rewrite, unchanged

# Parsers hold the interpreter's lock while they run. Above this size, streams would notice.
_LARGE_BYTES = 256 * 1024
_THREADS = 32  # more than cores, since a thread may be waiting for the store
_PROCESSES = 4
_ZLIB_BITS = {b"gzip": 16 + zlib.MAX_WBITS, b"deflate": zlib.MAX_WBITS}
_CHECKSUMS = (b"content-digest", b"content-md5", b"digest", b"repr-digest", b"x-amz-content-sha256")


class Workers:
    def __init__(self, compressor: StableCompressor, max_body: int) -> None:
        self._compressor = compressor
        self._max_body = max_body
        self._for_small = ThreadPoolExecutor(_THREADS)
        self._for_large = ThreadPoolExecutor(_PROCESSES)  # each thread waits for one process
        self._processes = Processes(compressor)

    async def rewrite(self, wire: str, body: bytes, headers: Mapping[bytes, bytes]) -> Rewritten:
        is_signed = headers.get(b"authorization", b"").startswith(b"AWS4-")
        if is_signed or any(name in headers for name in _CHECKSUMS):
            return unchanged("signed-body", "A header holds a checksum or signature of its body.")
        encoding = headers.get(b"content-encoding", b"identity").lower()
        if encoding == b"identity":
            return await self._rewrite_plain(wire, body)
        bits = _ZLIB_BITS.get(encoding)
        if not bits or (plain := await asyncio.to_thread(self._inflate, body, bits)) is None:
            return unchanged("unknown-encoding", "Its body is encoded, and not as valid gzip or deflate.")
        result = await self._rewrite_plain(wire, plain)
        if result.body is None:
            return result
        return replace(result, body=await asyncio.to_thread(zlib.compress, result.body, wbits=bits))

    def close(self) -> None:
        for threads in (self._for_small, self._for_large):
            threads.shutdown(wait=False, cancel_futures=True)
        self._processes.close()

    def _inflate(self, body: bytes, bits: int) -> bytes | None:
        inflater = zlib.decompressobj(bits)
        try:
            plain = inflater.decompress(body, self._max_body + 1)
        except zlib.error:
            return None
        if len(plain) > self._max_body:
            raise too_large(self._max_body)
        return plain if inflater.eof and not inflater.unused_data else None

    async def _rewrite_plain(self, wire: str, body: bytes) -> Rewritten:
        run = asyncio.get_running_loop().run_in_executor
        if len(body) > _LARGE_BYTES:
            return await run(self._for_large, self._processes.rewrite, wire, body)
        return await run(self._for_small, rewrite, self._compressor, wire, body)
