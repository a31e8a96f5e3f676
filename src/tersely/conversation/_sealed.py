"""Encrypts what a store keeps of a request, under a key that only such a request can give."""

import os
import struct

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_VERSION = 2  # the first had no header, and was not encrypted
_HEADER = struct.Struct(">Bd12s")  # the version, when it was saved, and the nonce


def sealed(data: bytes, key: bytes, saved: float) -> bytes:
    nonce = os.urandom(12)
    header = _HEADER.pack(_VERSION, saved, nonce)
    return header + AESGCM(key).encrypt(nonce, data, header)


def opened(data: bytes, key: bytes) -> bytes:
    """Empty if it is damaged."""
    header = data[: _HEADER.size]
    try:
        return AESGCM(key).decrypt(_HEADER.unpack(header)[2], data[_HEADER.size :], header)
    except (InvalidTag, struct.error):
        return b""


def saved_at(data: bytes) -> float:
    """When it was sealed, or 0 if it is not sealed."""
    return _HEADER.unpack_from(data)[1] if len(data) > _HEADER.size and data[0] == _VERSION else 0.0
