"""Requests that would be refused if one byte of them changed."""

from collections.abc import Mapping

_CHECKSUMS = (b"content-digest", b"content-md5", b"digest", b"repr-digest", b"x-amz-content-sha256")


def is_signed_for_aws(headers: Mapping[bytes, bytes], query: bytes) -> bool:
    """Such a signature covers the Host header too."""
    return headers.get(b"authorization", b"").startswith(b"AWS4-") or b"&X-Amz-Signature=" in b"&" + query


def has_checksum(headers: Mapping[bytes, bytes]) -> bool:
    return any(name in headers for name in _CHECKSUMS)
