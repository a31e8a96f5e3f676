"""The values of Content-Encoding that the proxy can undo and redo."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import zstandard

from tersely.integrations.proxy._refusals import too_large


class Encoding(NamedTuple):
    # Given a body and the limit on its size: None unless it is exactly one whole stream.
    undo: Callable[[bytes, int], bytes | None]
    redo: Callable[[bytes], bytes]


def _inflate(bits: int, body: bytes, limit: int) -> bytes | None:
    inflater = zlib.decompressobj(bits)
    try:
        plain = inflater.decompress(body, limit + 1)
    except zlib.error:
        return None
    if len(plain) > limit:
        raise too_large(limit)
    return plain if inflater.eof and not inflater.unused_data else None


def _undo_zstd(body: bytes, limit: int) -> bytes | None:
    # One of the library's readers can be stopped at a size, and only another tells whether the frame ended.
    try:
        size = 0
        for chunk in zstandard.ZstdDecompressor().read_to_iter(body):
            if (size := size + len(chunk)) > limit:
                raise too_large(limit)
        reader = zstandard.ZstdDecompressor().decompressobj()
        plain = reader.decompress(body)
    except zstandard.ZstdError:
        return None
    return plain if reader.eof and not reader.unused_data else None


def _zlib(bits: int) -> Encoding:
    return Encoding(partial(_inflate, bits), partial(zlib.compress, wbits=bits))


ENCODINGS = {
    b"gzip": _zlib(16 + zlib.MAX_WBITS),
    b"deflate": _zlib(zlib.MAX_WBITS),
    b"zstd": Encoding(_undo_zstd, zstandard.compress),
}
